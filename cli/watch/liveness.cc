#include "cli/watch/liveness.h"

#include <algorithm>

#include "cli/run_identity.h"
#include "readers/readings/readings_format.h"
#include "readers/remote/retry.h"

namespace trainrules {
namespace {

// Trainers save and evaluate after their last step, and write their marker among other files.
constexpr double kAfterLastWord = 3;
constexpr double kMarkerSlack = 5;
constexpr double kLongestWatcherOutage = 24 * 3600;

bool HoldsOnlySaves(const RunPlan& run) {
  return std::ranges::all_of(run.streams, [](const StreamPlan& stream) {
    return stream.front().is_checkpoint || stream.front().format == "hf-trainer-state" ||
           stream.front().format == kReadingsFormat;
  });
}

bool AreOfOneJob(const WatchedRun& a, const WatchedRun& b) {
  return RunIdentity(a.plan()).MayBeSameJob(RunIdentity(b.plan()));
}

}  // namespace

Liveness::Liveness(WatchContext& context, EndSigns signs, double now)
    : context_(context),
      signs_(std::move(signs)),
      started_at_(now),
      process_started_at_(signs_.process ? signs_.process->StartTime() : 0),
      ticked_at_(now) {
  Reconfigure();
}

void Liveness::Reconfigure() {
  auto rules = std::make_shared<std::vector<Rule>>();
  std::ranges::copy_if(context_.config->rules, std::back_inserter(*rules), IsClockRule);
  rules_ = std::move(rules);
  for (auto& [name, life] : lives_) life.clock.reset();
  start_up_.clock = std::make_unique<RunClock>(rules_, ".", started_at_, Headway());
  start_up_.is_ticking = true;
}

void Liveness::OnSearch(const Discovery& found, const std::vector<double>& marker_times) {
  std::map<std::string, double> marked;  // By source.
  has_done_file_ = false;
  for (size_t i = 0; i < found.end_markers.size(); ++i) {
    has_done_file_ = has_done_file_ || found.end_markers[i] == signs_.done_file;
    marked[NormalPath(found.end_markers[i]).parent_path()] = marker_times[i];
  }
  std::erase_if(lives_, [&](const auto& entry) { return !context_.run_exists(entry.first); });
  for (const RunPlan& run : found.runs) {
    const auto [entry, is_new] = lives_.try_emplace(run.name);
    Life& life = entry->second;
    if (is_new && has_searched_) life.appeared_at = UnixSeconds();
    life.writers.AddFrom(run);
    life.marked_at.reset();
    for (const StreamPlan& stream : run.streams) {
      if (marked.empty()) break;
      const auto marker = marked.find(NormalPath(stream.front().source));
      if (marker != marked.end()) life.marked_at = marker->second;
    }
  }
  has_searched_ = true;
}

bool Liveness::ShowsEnd(const WatchedRun& run, Life& life, double unix_now) const {
  if (life.writers.AnyRunning()) return false;
  const double quiet = unix_now - run.modified();
  // A marker from before the data is that of an earlier job.
  return life.writers.all_ended() ||
         (life.marked_at && *life.marked_at + kMarkerSlack >= run.modified()) ||
         (run.headway().has_ended && quiet > kAfterLastWord);
}

// A job with two loggers has ended when either says so.
void Liveness::SpreadEnds(const WatchedRuns& runs) {
  for (const auto& [name, run] : runs) {
    Life& life = lives_[name];
    if (life.has_ended || !(run.has_grown() || life.is_ticking || runs.size() <= 8)) continue;
    life.has_ended = std::ranges::any_of(runs, [&run = run, this](const auto& other) {
      return lives_[other.first].has_ended && other.second.modified() + 60 >= run.modified() &&
             AreOfOneJob(run, other.second);
    });
  }
}

bool Liveness::IsAwaited(const std::string& name, const WatchedRuns& runs, double unix_now) {
  const WatchedRun& run = runs.at(name);
  Life& life = lives_[name];
  const bool was_live =
      context_.ledger.WasLive(name) && unix_now - run.modified() < kLongestWatcherOutage;
  const bool is_written = life.writers.AnyRunning();
  if (life.has_ended || has_job_ended_ || !(run.has_grown() || was_live || is_written))
    return false;
  // The logs of the same job tell of a hang much sooner.
  if (runs.size() > 1 && HoldsOnlySaves(run.plan())) return false;
  if (is_written || (life.clock && life.clock->IsFiring())) return true;
  // Where experiments follow one another, the next one's start shows this one's end.
  return std::ranges::none_of(lives_, [&](const auto& other) {
    return other.second.appeared_at > run.modified() + kAfterLastWord && other.first != name &&
           !AreOfOneJob(run, runs.at(other.first));
  });
}

bool Liveness::TickRun(const WatchedRun& run, Life& life, bool is_awaited, double now,
                       double unix_now) {
  if (is_awaited && !life.clock) {
    const double silence = std::max(0.0, unix_now - std::max(run.modified(), hidden_at_));
    Headway headway = run.headway();
    if (!IsKnown(headway.longest_pause))
      headway.longest_pause = context_.ledger.PauseOf(run.plan().name);
    life.clock = std::make_unique<RunClock>(rules_, run.plan().name, now - silence, headway);
  }
  const bool was_ticking = std::exchange(life.is_ticking, is_awaited);
  if (!life.clock || !(is_awaited || was_ticking)) return false;
  Clock& clock = life.clock->clock();
  clock.Observe(now, run.headway());
  is_awaited ? clock.Tick(now, unix_now) : clock.Stop(unix_now);
  context_.ledger.SetPause(run.plan().name, clock.LongestPause());
  return life.clock->Refresh(run.name_for_ids());
}

bool Liveness::Tick(WatchedRuns& runs, double now) {
  const double unix_now = UnixSeconds();
  if (IsProgressHidden()) {
    hidden_seconds_ += now - ticked_at_;
    hidden_at_ = unix_now;
  }
  ticked_at_ = now;
  now -= hidden_seconds_;
  bool any_started = false;
  bool any_grown = false;
  double modified = std::max(context_.started_at, hidden_at_);
  for (const auto& [name, run] : runs) {
    Life& life = lives_[name];
    life.has_ended = run.has_been_read() && ShowsEnd(run, life, unix_now);
    // Steps from before the job's process began are those of the job that it resumes.
    const bool is_own = !signs_.process || run.modified() >= process_started_at_;
    any_started = any_started || (is_own && run.headway().advances > 0);
    any_grown = any_grown || run.has_grown();
    modified = std::max(modified, run.modified());
  }
  SpreadEnds(runs);
  if (signs_.process || signs_.has_process_ended || signs_.done_file || signs_.quiet_seconds) {
    has_job_ended_ = (signs_.process && !signs_.process->IsRunning()) || signs_.has_process_ended ||
                     has_done_file_ ||
                     unix_now - modified >= signs_.quiet_seconds.value_or(kInfinity);
  } else {
    // Old runs beside the job's own do not count.
    has_job_ended_ = !runs.empty() && std::ranges::all_of(runs, [&](const auto& entry) {
      const bool counts = !any_grown || entry.second.has_grown();
      return entry.second.has_been_read() && (!counts || lives_[entry.first].has_ended);
    });
  }

  bool has_changed = false;
  for (const auto& [name, run] : runs) {
    if (!run.has_been_read()) continue;
    const bool is_awaited = run.headway().advances > 0 && IsAwaited(name, runs, unix_now);
    context_.ledger.SetLive(name, is_awaited);
    has_changed = TickRun(run, lives_[name], is_awaited, now, unix_now) || has_changed;
  }
  if (start_up_.is_ticking) {
    start_up_.is_ticking = !any_started && !has_job_ended_;
    Clock& clock = start_up_.clock->clock();
    start_up_.is_ticking ? clock.Tick(now, unix_now) : clock.Stop(unix_now);
    has_changed = start_up_.clock->Refresh(".") || has_changed;
  }
  return has_changed;
}

void Liveness::ForgetHealthy() {
  for (const auto& [name, life] : lives_) {
    if (!life.clock || !life.clock->IsFiring()) context_.ledger.SetLive(name, false);
  }
}

bool Liveness::IsOnlyOneSilent(const std::string& run, double now) {
  const double silence = SecondsWithoutStep(run, now);
  return std::ranges::any_of(lives_, [&](const auto& other) {
    return SecondsWithoutStep(other.first, now) < silence / 2;
  });
}

bool Liveness::HasEnded(const std::string& run) const {
  const auto life = lives_.find(run);
  return has_job_ended_ || (life != lives_.end() && life->second.has_ended);
}

std::vector<Alert> Liveness::Alerts() const {
  std::vector<Alert> alerts = start_up_.clock->alerts();
  for (const auto& [name, life] : lives_) {
    if (life.clock) std::ranges::copy(life.clock->alerts(), std::back_inserter(alerts));
  }
  return alerts;
}

double Liveness::SecondsWithoutStep(const std::string& run, double now) {
  Life& life = lives_[run];
  return life.is_ticking && life.clock
             ? life.clock->clock().SecondsWithoutStep(now - hidden_seconds_)
             : kUnknown;
}

void Liveness::AddOutcomes(std::vector<RuleOutcome>& rules) {
  const auto add = [&](Life& life) {
    if (!life.clock) return;
    for (const RuleOutcome& outcome : life.clock->clock().judge().SoFar().rules) {
      const auto rule = std::ranges::find(rules, outcome.name, &RuleOutcome::name);
      if (rule != rules.end() && outcome.status < rule->status) *rule = outcome;
    }
  };
  add(start_up_);
  for (auto& [name, life] : lives_) add(life);
}

}  // namespace trainrules
