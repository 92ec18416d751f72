#include "cli/watch/watched_run.h"

#include <algorithm>

#include "cli/judging.h"

namespace trainrules {
namespace {

bool HasSameFiles(const RunPlan& a, const RunPlan& b) {
  return std::ranges::equal(a.streams, b.streams, [](const StreamPlan& x, const StreamPlan& y) {
    return std::ranges::equal(x, y, {}, &FilePlan::path, &FilePlan::path);
  });
}

}  // namespace

void WatchedRun::SetPlan(std::shared_ptr<const RunPlan> plan) {
  if (std::exchange(awaits_plan_, false) || (!live_ && plan_ && !HasSameFiles(*plan_, *plan))) {
    wants_replay_ = true;
  } else if (live_) {
    live_->files().Extend(*plan);
  }
  plan_ = std::move(plan);
}

void WatchedRun::NoteChange(const std::string& path, double now) {
  if (!changed_at_) changed_at_ = now;
  if (live_) {
    live_->files().NoteChange(path);
  } else if (!awaits_plan_) {
    wants_replay_ = true;
  }
  // What it was reading to its end has not ended after all.
  if (is_finishing_ && !keeps_all_) {
    is_finishing_ = false;
    Replay();
  }
}

void WatchedRun::Replay() {
  live_.reset();
  wants_replay_ = true;
  may_replay_at_ = 0;
}

void WatchedRun::Finish(bool keep_all) {
  if (is_finishing_ && keeps_all_ == keep_all) return;
  is_finishing_ = true;
  is_finished_ = false;
  keeps_all_ = keep_all;
  if (live_ && !live_->files().is_disordered()) {
    live_->files().Complete();
  } else {
    Replay();
  }
}

void WatchedRun::Sleep() {
  if (!live_) return;
  KeepOutcome(live_->judge().SoFar());
  live_.reset();
}

bool WatchedRun::is_settled() const {
  return !wants_replay_ && !awaits_plan_ && !is_finishing_ &&
         (!live_ || live_->files().is_caught_up());
}

void WatchedRun::Wake(double now) {
  live_ = std::make_unique<LiveJudge>(context_.config, *plan_, context_.follow,
                                      context_.charts != nullptr);
  if (is_finishing_) live_->files().Complete();
  wants_replay_ = has_caught_up_ = is_finished_ = false;
  may_replay_at_ = now;
}

double WatchedRun::Step(double now, bool may_wake) {
  // Replays take at most these shares of the time: those that must be, and those that only put
  // files that were flushed at different times back into order.
  constexpr double kReplayShare = 0.2;
  constexpr double kReorderShare = 0.01;
  constexpr double kQuietBeforeReorder = 0.5;
  constexpr double kLongestSilenceInBacklog = 0.2;

  if (wants_replay_ && now < may_replay_at_) return may_replay_at_;
  if (wants_replay_ && may_wake) Wake(now);
  if (!live_) return kInfinity;
  FollowedRun& files = live_->files();
  const bool was_idle = files.is_caught_up();
  const double next = live_->Pump(now);
  if (files.is_broken()) {
    may_replay_at_ = now + live_->work_seconds() / kReplayShare;
    live_.reset();
    awaits_plan_ = true;
    context_.search_again();
    return kInfinity;
  }
  if (!files.is_caught_up()) {
    if (has_caught_up_ && (live_->judge().transitions() != transitions_ ||
                           now - taken_in_at_ > kLongestSilenceInBacklog))
      TakeIn(now);
    return next;
  }
  if (is_finishing_ && files.is_disordered()) {
    Replay();
    return now;
  }
  if (is_finishing_) {
    KeepOutcome(live_->judge().Finish());
    has_caught_up_ = false;
    TakeIn(now);
    live_.reset();
    is_finishing_ = false;
    is_finished_ = true;
    return kInfinity;
  }
  if (!was_idle) TakeIn(now);
  if (!files.is_disordered() || !live_->IsCheap()) return kInfinity;
  const double reorder_at =
      may_replay_at_ + std::max(kQuietBeforeReorder, live_->work_seconds() / kReorderShare);
  if (now < reorder_at) return reorder_at;
  Replay();
  return now;
}

void WatchedRun::TakeIn(double now) {
  const Judge& judge = live_->judge();
  const uint64_t samples = judge.router().sample_count();
  const Headway headway = live_->headway();
  modified_ = live_->files().newest_modified();
  touched_ = std::max(modified_, live_->files().newest_reading());
  if (context_.charts != nullptr) context_.charts->Keep(live_->charts(), touched_);
  const std::string& name =
      context_.ledger.NameForIds(plan_->name, live_->files().marks(), context_.run_exists);
  if (!first_samples_) {
    // A run that appears may also be an old one that was moved or copied here.
    has_grown_ =
        is_new_ && modified_ > context_.started_at - 1 && !(headway.time < context_.started_at);
    first_samples_ = has_grown_ ? 0 : samples;
  } else {
    has_grown_ = has_grown_ || headway.samples != headway_.samples;
    if (name != name_for_ids_) first_samples_ = 0;
  }
  const bool has_news = !std::exchange(has_caught_up_, true) || name != name_for_ids_ ||
                        judge.transitions() != transitions_ ||
                        (awaits_offence_ && samples != samples_) ||
                        live_->problems().size() != problem_count_;
  name_for_ids_ = name;
  headway_ = headway;
  samples_ = samples;
  transitions_ = judge.transitions();
  problem_count_ = live_->problems().size();
  taken_in_at_ = now;
  if (changed_at_) lag_ = now - *changed_at_;
  if (live_->files().is_caught_up()) changed_at_.reset();
  if (has_news) CollectAlerts();
}

void WatchedRun::CollectAlerts() {
  const Router& router = live_->judge().router();
  std::map<std::string, std::string> ids = {{"", ""}};
  has_changed_ = has_changed_ || !alerts_.empty();
  alerts_.clear();
  current_.clear();
  awaits_offence_ = false;
  for (Finding& finding : live_->judge().Findings()) {
    Alert& alert = alerts_.emplace_back(std::move(finding.alert));
    std::string& id = ids[alert.id];
    id = alert.id = AlertId(name_for_ids_, alert.rule, finding.restarts, finding.episode);
    const bool is_current = finding.last_offence > first_samples_.value_or(UINT64_MAX) &&
                            finding.last_offence >= router.restarted_at();
    if (is_current) current_.insert(alert.id);
    awaits_offence_ = awaits_offence_ || (!is_current && !alert.resolved);
  }
  for (Alert& alert : alerts_) alert.caused_by = ids[alert.caused_by];
  problems_ = live_->problems();
  SortAndDropRepeats(problems_);
  if (std::optional<Alert> damage = DamageAlert(*context_.config, plan_->name, problems_)) {
    damage->id = AlertId(name_for_ids_, damage->rule, 0, 0);
    alerts_.push_back(std::move(*damage));
  }
  has_changed_ = has_changed_ || !alerts_.empty();
}

void WatchedRun::KeepOutcome(Judgement judgement) {
  statuses_.clear();
  for (const RuleOutcome& rule : judgement.rules) statuses_.push_back(rule.status);
  outcome_samples_ = judgement.run.samples;
  judgement.alerts = {};
  // The reasons would be most of the memory of thousands of sleeping runs.
  if (!keeps_all_) judgement.rules = std::vector<RuleOutcome>();
  judgement_ = std::move(judgement);
}

Judgement WatchedRun::JudgementSoFar() const {
  if (live_ && has_caught_up_) return live_->judge().SoFar();
  Judgement judgement = judgement_;
  judgement.rules.resize(context_.config->rules.size(), {.why = "too little data so far"});
  for (size_t i = 0; i < std::min(statuses_.size(), judgement.rules.size()); ++i) {
    judgement.rules[i].status = statuses_[i];
  }
  return judgement;
}

void WatchedRun::AddTo(WatchStatus& status) {
  if (live_ && has_caught_up_ && outcome_samples_ != samples_) KeepOutcome(live_->judge().SoFar());
  status.runs.push_back({.name = plan_->name, .last_step = headway_.step, .lag_seconds = lag_});
  for (const StreamPlan& stream : plan_->streams) status.files += stream.size();
  status.samples += samples_;
  status.late_samples += judgement_.late_points;
  status.damaged_inputs += std::ranges::count(problems_, Problem::Kind::kDamage, &Problem::kind);
  for (size_t i = 0; i < std::min(statuses_.size(), status.rules.size()); ++i) {
    status.rules[i].status = std::min(status.rules[i].status, statuses_[i]);
  }
}

}  // namespace trainrules
