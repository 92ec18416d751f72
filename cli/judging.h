#pragma once

#include "cli/pipeline.h"
#include "engine/judge.h"
#include "model/report.h"

namespace trainrules {

// What one run comes to, with no regard to the others.
struct JudgedRun {
  Judgement judgement;
  std::vector<Problem> problems;
};

class RunCharts;

// Several runs can be judged at once. `charts`, unless it is null, is given all that it draws.
JudgedRun JudgeRun(const Config& config, Pipeline& pipeline, const RunPlan& run,
                   RunCharts* charts = nullptr);
// `judged` has an entry for each run that was found, in order.
Report SumUpRuns(const Config& config, const Discovery& found, std::vector<JudgedRun> judged);
// Judges every run that the pipeline found, each by itself, and sums up.
Report JudgeRuns(const Config& config, Pipeline& pipeline);

// One alert for all the damage in a run, unless there is none or the config has switched it off.
std::optional<Alert> DamageAlert(const Config& config, const std::string& run,
                                 std::vector<Problem> problems);

// Sums up a judgement of each run that was found. Their own alerts are not looked at.
Report MakeReport(const Config& config, const Discovery& found,
                  const std::vector<Judgement>& judgements, std::vector<Alert> alerts,
                  std::vector<Problem> problems);

}  // namespace trainrules
