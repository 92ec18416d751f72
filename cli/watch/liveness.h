#pragma once

#include <map>
#include <memory>
#include <optional>

#include "cli/watch/run_clock.h"
#include "cli/watch/watched_run.h"
#include "cli/watch/writers.h"

namespace trainrules {

// What the user says of how to tell that the job has ended.
struct EndSigns {
  std::optional<Process> process;
  bool has_process_ended = false;  // Before the watch began.
  std::optional<std::filesystem::path> done_file;
  std::optional<double> quiet_seconds;
};

using WatchedRuns = std::map<std::string, WatchedRun>;

// Tells which runs are going on and which have ended, and keeps a clock for each that is going on.
// Silence means nothing in a run that was never seen alive.
class Liveness {
 public:
  Liveness(WatchContext& context, EndSigns signs, double now);

  // Takes the clock rules of the context's config. The clocks start again.
  void Reconfigure();
  void OnSearch(const Discovery& found, const std::vector<double>& marker_times);
  // Returns whether the clocks' alerts have changed.
  bool Tick(WatchedRuns& runs, double now);
  // After a clean stop, a later watcher should not take a finished run for one that hangs.
  void ForgetHealthy();

  // Whether another run has gone on while this one has been silent.
  bool IsOnlyOneSilent(const std::string& run, double now);
  bool HasEnded(const std::string& run) const;
  bool has_job_ended() const { return has_job_ended_; }
  std::vector<Alert> Alerts() const;
  double SecondsWithoutStep(const std::string& run, double now);
  // Replaces the outcomes of the clock rules, which are among the config's.
  void AddOutcomes(std::vector<RuleOutcome>& rules);

 private:
  struct Life {
    Writers writers;
    std::optional<double> marked_at;
    std::unique_ptr<RunClock> clock;
    bool is_ticking = false;
    bool has_ended = false;
    double appeared_at = 0;
  };

  bool ShowsEnd(const WatchedRun& run, Life& life, double unix_now) const;
  bool IsAwaited(const std::string& name, const WatchedRuns& runs, double unix_now);
  bool TickRun(const WatchedRun& run, Life& life, bool is_awaited, double now, double unix_now);
  void SpreadEnds(const WatchedRuns& runs);

  WatchContext& context_;
  EndSigns signs_;
  std::shared_ptr<const std::vector<Rule>> rules_;
  std::map<std::string, Life> lives_;
  Life start_up_;
  double started_at_;
  double process_started_at_;  // Unix seconds.
  double ticked_at_;
  // While a server hides the job's progress, the clocks stand still.
  double hidden_seconds_ = 0;
  double hidden_at_ = 0;  // Unix seconds.
  bool has_searched_ = false;
  bool has_done_file_ = false;
  bool has_job_ended_ = false;
};

}  // namespace trainrules
