#pragma once

#include <set>

#include "cli/pipeline.h"
#include "model/baseline.h"

namespace trainrules {

struct RecordedRuns {
  Baseline baseline;
  std::vector<std::string> faults;   // Why not all was read. It is then no baseline to rely on.
  std::set<std::string> short_runs;  // See DropShortCurves.
  std::vector<Alert> alerts;         // What the config's rules found in the runs.
};

// `exact_points` is as for RunRecord.
RecordedRuns RecordRuns(const Config& config, Pipeline& pipeline, size_t exact_points);

// Reads the config's `baseline_paths`, a baseline file or known-good runs, and gives the result to
// its rules. Throws UsageError.
void LoadBaseline(Config& config, size_t jobs);

}  // namespace trainrules
