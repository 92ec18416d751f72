#include "cli/watch/watcher.h"

#include <algorithm>

#include "cli/config/waivers.h"
#include "cli/judging.h"
#include "cli/repeated_alerts.h"
#include "cli/rollback.h"
#include "collectors/source.h"
#include "readers/remote/remote_files.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

constexpr double kTickSeconds = 0.25;
constexpr double kTickShare = 0.001;
// A read that hangs, or a large checkpoint, must leave threads for the logs.
constexpr size_t kFewestThreads = 4;
constexpr size_t kMostReplaysAtOnce = 8;
// An awake run takes a few hundred kilobytes, and a sleeping one a replay to wake.
constexpr size_t kMostIdleAwake = 32;
constexpr double kIdleSeconds = 60;
constexpr double kOldSeconds = 3600;
// Runs that hold one job's alerts twice are best seen together, but not at any price.
constexpr double kLongestFirstSilence = 5;

std::optional<fs::path> Below(const std::optional<fs::path>& folder, const char* name) {
  return folder ? std::optional(*folder / name) : std::nullopt;
}

}  // namespace

Watcher::Watcher(std::shared_ptr<const Config> config, Options options)
    : options_(std::move(options)),
      pool_(std::max(options_.jobs, kFewestThreads)),
      ledger_(Below(options_.state_folder, "runs.pb")),
      context_{std::move(config),
               std::make_shared<FollowContext>(pool_, Below(options_.state_folder, "summaries"),
                                               [alarm = alarm_] { alarm->Wake(); }),
               ledger_,
               [this](const std::string& run) { return runs_.contains(run); },
               [this] { monitor_->SearchSoon(); },
               UnixSeconds(),
               options_.charts},
      publisher_(ledger_, options_.publish),
      liveness_(context_, options_.end_signs, SteadySeconds()),
      started_at_(SteadySeconds()) {
  StartMonitor();
}

void Watcher::StartMonitor() {
  const std::optional<fs::path>& done_file = options_.end_signs.done_file;
  std::vector<std::string> roots;
  for (const SourceSpec& source : context_.config->sources) roots.push_back(source.path);
  for (const auto& collector : context_.config->collectors) roots.push_back(collector->log.path);
  if (done_file) roots.push_back(*done_file);
  FollowRemoteRoots(roots);
  const auto discover = [config = context_.config, done_file] {
    Discovery found = DiscoverSources(*config);
    if (done_file && FileStamp::Of(*done_file).exists) found.end_markers.push_back(*done_file);
    return found;
  };
  monitor_.emplace(Monitor::Options{std::move(roots), discover, [alarm = alarm_] { alarm->Wake(); },
                                    options_.use_events});
  looks_asked_ = looks_done_ = 0;
}

void Watcher::Reconfigure(std::shared_ptr<const Config> config) {
  context_.config = std::move(config);
  liveness_.Reconfigure();
  for (auto& [name, run] : runs_) {
    run.Replay();
    active_.insert(&run);
  }
  StartMonitor();
  must_publish_ = true;
}

void Watcher::TakeSearch(std::shared_ptr<const Discovery> found,
                         const std::vector<double>& marker_times) {
  runs_by_file_.clear();
  std::set<std::string_view> names;
  for (const RunPlan& plan : found->runs) {
    names.insert(plan.name);
    WatchedRun& run = runs_.try_emplace(plan.name, context_, found_ != nullptr).first->second;
    run.SetPlan({found, &plan});
    if (!run.is_settled()) active_.insert(&run);
    for (const StreamPlan& stream : plan.streams) {
      for (const FilePlan& file : stream) runs_by_file_.emplace(file.path.native(), &run);
    }
  }
  for (auto entry = runs_.begin(); entry != runs_.end();) {
    const bool is_gone = !names.contains(entry->first);
    if (is_gone) active_.erase(&entry->second);
    if (is_gone && options_.charts != nullptr) options_.charts->Remove(entry->first);
    must_publish_ = must_publish_ || is_gone;
    entry = is_gone ? runs_.erase(entry) : std::next(entry);
  }
  found_ = std::move(found);
  liveness_.OnSearch(*found_, marker_times);
  next_tick_ = 0;
}

void Watcher::TakeNews(double now) {
  Monitor::News news = monitor_->Take();
  if (news.found) TakeSearch(std::move(news.found), news.marker_times);
  // Once the end is settled, what is written later is not the job's.
  for (const std::string& path : is_finishing_ ? std::set<std::string>() : news.changed) {
    for (auto [entry, end] = runs_by_file_.equal_range(path); entry != end; ++entry) {
      entry->second->NoteChange(path, now);
      active_.insert(entry->second);
    }
  }
  looks_done_ = news.looks;
  if (!drains_to_the_end_ || looks_done_ < looks_asked_) return;
  is_finishing_ = true;
  for (auto& [name, run] : runs_) {
    if (!finished_.insert(name).second) continue;
    run.Finish(/*keep_all=*/true);
    active_.insert(&run);
  }
}

double Watcher::StepRuns(double now) {
  double next = kInfinity;
  auto replays = static_cast<size_t>(std::ranges::count_if(active_, &WatchedRun::is_replaying));
  bool any_waits = false;
  for (auto entry = active_.begin(); entry != active_.end();) {
    WatchedRun& run = **entry;
    const bool was_replaying = run.is_replaying();
    // A run that is going on does not queue behind old ones.
    const bool may_wake =
        replays < kMostReplaysAtOnce || (run.has_grown() && replays < 2 * kMostReplaysAtOnce);
    next = std::min(next, run.Step(now, may_wake));
    any_waits = any_waits || (!may_wake && !run.is_awake() && !run.is_settled());
    replays = replays + (run.is_replaying() ? 1 : 0) - (was_replaying ? 1 : 0);
    must_publish_ = run.TakeChanged() || is_finishing_ || must_publish_;
    entry = !run.is_awake() && run.is_settled() ? active_.erase(entry) : std::next(entry);
  }
  RestIdleRuns();
  return any_waits && replays < kMostReplaysAtOnce ? now : next;
}

void Watcher::RestIdleRuns() {
  if (is_finishing_) return;
  const double unix_now = UnixSeconds();
  std::vector<WatchedRun*> idle;
  for (WatchedRun* run : active_) {
    if (!run->is_awake() || !run->is_settled()) continue;
    const double quiet = unix_now - run->touched();
    if (quiet > kOldSeconds && !run->has_grown()) {
      run->Finish(/*keep_all=*/false);
      alarm_->Wake();
    } else if (!run->has_grown() || quiet > kIdleSeconds) {
      idle.push_back(run);
    }
  }
  if (idle.size() <= kMostIdleAwake) return;
  std::ranges::sort(idle, std::greater<>(), &WatchedRun::modified);
  for (WatchedRun* run : std::span(idle).subspan(kMostIdleAwake)) run->Sleep();
}

SteadyTime Watcher::Step() {
  const double now = SteadySeconds();
  TakeNews(now);
  if (!is_ready_) CheckRemoteRoots();
  const double next = StepRuns(now);
  if (!is_ready_ && found_ &&
      std::ranges::all_of(active_, [](const WatchedRun* run) { return run->has_been_read(); })) {
    is_ready_ = true;
    next_tick_ = 0;
  }
  if (now >= next_tick_) {
    const double start = SteadySeconds();
    must_publish_ = liveness_.Tick(runs_, now) || publisher_.misses_any() || must_publish_;
    // With thousands of runs, a tick is no longer cheap.
    next_tick_ = now + std::clamp((SteadySeconds() - start) / kTickShare, kTickSeconds, 2.0);
    ledger_.Save();
  }
  if (must_publish_ && (is_ready_ || now - started_at_ > kLongestFirstSilence)) Publish(now);
  return After(std::max(0.0, std::min(next, next_tick_) - SteadySeconds()));
}

void Watcher::Publish(double now) {
  must_publish_ = false;
  ++publications_;
  alerts_.clear();
  std::set<std::string> current;
  for (const auto& [name, run] : runs_) {
    std::ranges::copy(run.alerts(), std::back_inserter(alerts_));
    if (!liveness_.HasEnded(name)) current.insert(run.current().begin(), run.current().end());
  }
  if (found_) {
    AddCheckpoints(found_->runs, alerts_);
    FoldRepeatedAlerts(found_->runs, alerts_, ledger_.published());
  }
  for (Alert& alert : liveness_.Alerts()) {
    // A job that is known to be broken has most likely died of that, or been stopped for it.
    const auto fault = std::ranges::find_if(alerts_, [&](const Alert& one) {
      return one.run == alert.run && one.severity == Severity::kCritical && !one.resolved &&
             runs_.contains(one.run) &&
             std::ranges::count(runs_.at(one.run).alerts(), one.id, &Alert::id) > 0;
    });
    if (fault != alerts_.end() && alert.caused_by.empty()) alert.caused_by = fault->id;
    // The process that an action names may be that of the run which goes on.
    if (!alert.resolved && fault == alerts_.end() && !liveness_.IsOnlyOneSilent(alert.run, now)) {
      current.insert(alert.id);
    }
    alerts_.push_back(std::move(alert));
  }
  ApplyWaivers(context_.config->waivers, alerts_);
  const bool is_whole = std::ranges::none_of(
      active_, [](const WatchedRun* run) { return run->is_replaying() || !run->is_awake(); });
  // A file that is being rewritten lacks its alerts for a moment.
  constexpr double kGraceSeconds = 5;
  publisher_.Update(alerts_, current, now,
                    !is_whole ? kInfinity : (is_finishing_ ? 0 : kGraceSeconds));
}

void Watcher::Drain(bool to_the_end) {
  drains_to_the_end_ = to_the_end;
  looks_asked_ = monitor_->LookAtAll();
}

bool Watcher::IsDrained() const {
  return is_ready_ && looks_done_ >= looks_asked_ && !must_publish_ &&
         std::ranges::all_of(active_, &WatchedRun::is_settled);
}

Report Watcher::MakeFinalReport() {
  std::vector<Judgement> judgements;
  std::vector<Problem> problems = found_->notes;
  for (const RunPlan& plan : found_->runs) {
    const WatchedRun& run = runs_.at(plan.name);
    liveness_.AddOutcomes(judgements.emplace_back(run.judgement()).rules);
    std::ranges::copy(run.problems(), std::back_inserter(problems));
  }
  SortAndDropRepeats(problems);
  return MakeReport(*context_.config, *found_, judgements, alerts_, std::move(problems));
}

Report Watcher::MakeReportSoFar() {
  if (!found_) return {};
  std::vector<Judgement> judgements;
  std::vector<Problem> problems = found_->notes;
  for (const RunPlan& plan : found_->runs) {
    const WatchedRun& run = runs_.at(plan.name);
    judgements.push_back(run.JudgementSoFar());
    std::ranges::copy(run.problems(), std::back_inserter(problems));
  }
  if (!judgements.empty()) liveness_.AddOutcomes(judgements.front().rules);
  SortAndDropRepeats(problems);
  return MakeReport(*context_.config, *found_, judgements, alerts_, std::move(problems));
}

void Watcher::Close() {
  liveness_.ForgetHealthy();
  ledger_.Save();
}

bool Watcher::HasFailed() const {
  const FailOn& fail_on = context_.config->fail_on;
  return std::ranges::any_of(alerts_, [&](const Alert& one) { return one.Fails(fail_on); });
}

WatchStatus Watcher::Status() {
  const double now = SteadySeconds();
  WatchStatus status{.ready = is_ready_};
  for (const Rule& rule : context_.config->rules) {
    status.rules.push_back({.name = rule.spec.name, .required = rule.spec.required});
  }
  for (auto& [name, run] : runs_) {
    run.AddTo(status);
    status.runs.back().idle_seconds = liveness_.SecondsWithoutStep(name, now);
    status.runs.back().ended = liveness_.HasEnded(name);
  }
  liveness_.AddOutcomes(status.rules);
  publisher_.AddTo(status);
  return status;
}

}  // namespace trainrules
