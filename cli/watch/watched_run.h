#pragma once

#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "cli/watch/ledger.h"
#include "cli/watch/live_judge.h"
#include "model/watch_status.h"
#include "outputs/html/chart_shelf.h"

namespace trainrules {

// What all the runs of one watcher share.
struct WatchContext {
  std::shared_ptr<const Config> config;
  std::shared_ptr<FollowContext> follow;
  Ledger& ledger;
  std::function<bool(const std::string&)> run_exists;
  std::function<void()> search_again;
  double started_at = 0;  // Unix seconds.
  ChartShelf* charts = nullptr;
};

// The data of one run for as long as it is watched: it follows the files, replays them when what
// was read no longer holds, and sleeps, keeping only its results, while nothing happens.
class WatchedRun {
 public:
  // `is_new` says that the run was not there when the watch began.
  WatchedRun(WatchContext& context, bool is_new) : context_(context), is_new_(is_new) {}

  // At first, and after each search.
  void SetPlan(std::shared_ptr<const RunPlan> plan);
  void NoteChange(const std::string& path, double now);
  // The run is read again when it next may wake.
  void Replay();
  // Judges it as `rules run` would, and sleeps until a file changes. With `keep_all`, the whole
  // judgement stays at hand.
  void Finish(bool keep_all);
  void Sleep();

  // Returns when to call again at the latest. A sleeping run starts to read only if it `may_wake`.
  double Step(double now, bool may_wake);
  // Whether alerts() or current() have changed since the last call.
  bool TakeChanged() { return std::exchange(has_changed_, false); }

  const RunPlan& plan() const { return *plan_; }
  bool is_awake() const { return live_ != nullptr; }
  bool is_replaying() const { return live_ && !has_caught_up_; }
  // It has nothing left to read.
  bool is_settled() const;
  bool has_been_read() const { return first_samples_.has_value(); }
  bool is_finished() const { return is_finished_; }
  // Something was written to it while it was watched.
  bool has_grown() const { return has_grown_; }
  // Of the job's own files, and of those and the collectors' logs.
  double modified() const { return modified_; }
  double touched() const { return touched_; }
  const Headway& headway() const { return headway_; }
  const std::string& name_for_ids() const { return name_for_ids_; }

  const std::vector<Alert>& alerts() const { return alerts_; }
  // The ids of faults that have shown again while it was watched, and since its latest restart.
  const std::set<std::string>& current() const { return current_; }
  const std::vector<Problem>& problems() const { return problems_; }
  // After Finish with `keep_all`.
  const Judgement& judgement() const { return judgement_; }
  // At any time. Of a sleeping run, only the rules' statuses are known, and not their reasons.
  Judgement JudgementSoFar() const;
  void AddTo(WatchStatus& status);

 private:
  void Wake(double now);
  void TakeIn(double now);
  void CollectAlerts();
  void KeepOutcome(Judgement judgement);

  WatchContext& context_;
  bool is_new_;
  std::shared_ptr<const RunPlan> plan_;
  std::unique_ptr<LiveJudge> live_;
  bool wants_replay_ = true;
  bool awaits_plan_ = false;
  bool has_caught_up_ = false;  // Since it last woke.
  double may_replay_at_ = 0;
  bool is_finishing_ = false;
  bool keeps_all_ = false;
  bool is_finished_ = false;

  std::optional<uint64_t> first_samples_;  // How many were there before the watch began.
  uint64_t samples_ = 0;
  uint64_t transitions_ = 0;
  size_t problem_count_ = 0;
  bool has_grown_ = false;
  double modified_ = 0;
  double touched_ = 0;
  std::optional<double> changed_at_;
  double lag_ = kUnknown;
  double taken_in_at_ = 0;
  Headway headway_;
  std::string name_for_ids_;

  std::vector<Alert> alerts_;
  std::set<std::string> current_;
  bool awaits_offence_ = false;
  bool has_changed_ = false;
  std::vector<Problem> problems_;
  Judgement judgement_;
  uint64_t outcome_samples_ = UINT64_MAX;  // When that and the statuses were last worked out.
  std::vector<RuleOutcome::Status> statuses_;
};

}  // namespace trainrules
