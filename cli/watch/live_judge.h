#pragma once

#include <memory>

#include "cli/config/config.h"
#include "engine/clock/pace.h"
#include "engine/judge.h"
#include "outputs/html/run_charts.h"
#include "readers/follow/followed_run.h"

namespace trainrules {

// One reading of a run from its start: its files, and all that is worked out from them. A replay
// is a new one.
class LiveJudge : private RunSink {
 public:
  LiveJudge(std::shared_ptr<const Config> config, const RunPlan& plan,
            std::shared_ptr<FollowContext> context, bool keeps_charts);

  FollowedRun& files() { return files_; }
  Judge& judge() { return judge_; }
  // Null unless it `keeps_charts`.
  const std::shared_ptr<RunCharts>& charts() const { return charts_; }
  Headway headway() const;
  const std::vector<Problem>& problems() const { return problems_; }
  // Whether reading it all again would take only a moment.
  bool IsCheap() const;
  double work_seconds() const { return work_seconds_; }

  // As FollowedRun::Pump.
  double Pump(double now);

 private:
  void OnSamples(std::span<const Sample> samples) override;
  void OnBatch(const Batch& batch) override;

  std::shared_ptr<const Config> config_;
  FollowedRun files_;
  std::shared_ptr<RunCharts> charts_;
  Judge judge_;
  Pace pace_;
  std::vector<Problem> problems_;
  uint64_t bytes_ = 0;
  double work_seconds_ = 0;
};

}  // namespace trainrules
