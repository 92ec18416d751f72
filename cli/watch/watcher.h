#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "cli/watch/liveness.h"
#include "cli/watch/publisher.h"
#include "outputs/thread.h"
#include "readers/follow/monitor.h"

namespace trainrules {

// Follows a config's sources and publishes each change of an alert. One thread drives it by calling
// Step, which never waits for a watched file.
class Watcher {
 public:
  struct Options {
    std::optional<std::filesystem::path> state_folder;
    size_t jobs = 1;
    bool use_events = true;
    EndSigns end_signs;
    Publisher::Publish publish;
    ChartShelf* charts = nullptr;  // Is kept up to date with the runs that were last written to.
  };

  Watcher(std::shared_ptr<const Config> config, Options options);

  // Everything is judged again by the new config. What was published is not published again.
  void Reconfigure(std::shared_ptr<const Config> config);

  // Does what is due. Call it again at the time that it returns, or when alarm() wakes.
  SteadyTime Step();
  Alarm& alarm() { return *alarm_; }

  // What was on disk at the start has been judged.
  bool is_ready() const { return is_ready_; }
  bool has_job_ended() const { return is_ready_ && liveness_.has_job_ended(); }
  // Asks for all that is on disk now to be judged. With `to_the_end`, as if no more will come.
  void Drain(bool to_the_end);
  bool IsDrained() const;
  // Once it has drained to the end.
  Report MakeFinalReport();
  Report MakeReportSoFar();
  // Call it before a clean exit.
  void Close();

  // Whether an alert has reached the config's `fail_on`.
  bool HasFailed() const;
  WatchStatus Status();
  // Rises whenever the alerts may have changed.
  uint64_t publications() const { return publications_; }
  // Then destroying it would hang too.
  bool HasReadsUnderWay() const { return context_.follow->running > 0; }

 private:
  void StartMonitor();
  void TakeNews(double now);
  void TakeSearch(std::shared_ptr<const Discovery> found, const std::vector<double>& marker_times);
  double StepRuns(double now);
  void RestIdleRuns();
  void Publish(double now);

  Options options_;
  std::shared_ptr<Alarm> alarm_ = std::make_shared<Alarm>();
  ThreadPool pool_;
  Ledger ledger_;
  WatchContext context_;
  Publisher publisher_;
  Liveness liveness_;
  WatchedRuns runs_;
  std::shared_ptr<const Discovery> found_;
  std::unordered_multimap<std::string_view, WatchedRun*> runs_by_file_;
  std::set<WatchedRun*> active_;  // Awake, or with a reason to wake.
  std::vector<Alert> alerts_;
  std::optional<Monitor> monitor_;

  double started_at_;
  double next_tick_ = 0;
  bool must_publish_ = false;
  uint64_t publications_ = 0;
  bool is_ready_ = false;
  uint64_t looks_asked_ = 0;
  uint64_t looks_done_ = 0;
  bool drains_to_the_end_ = false;
  bool is_finishing_ = false;
  std::set<std::string> finished_;  // The runs that have been told to finish.
};

}  // namespace trainrules
