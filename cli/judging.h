#pragma once

#include "cli/pipeline.h"
#include "model/report.h"

namespace trainrules {

// Judges every run that the pipeline found, each by itself, and sums up.
Report JudgeRuns(const Config& config, Pipeline& pipeline);

}  // namespace trainrules
