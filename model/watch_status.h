#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "model/alert.h"
#include "model/report.h"

namespace trainrules {

struct RunStatus {
  std::string name;
  int64_t last_step = kNoStep;
  double lag_seconds = kUnknown;   // How long the newest bytes waited before they were judged.
  double idle_seconds = kUnknown;  // Since the last new step.
  bool ended = false;
};

// A watcher at one moment.
struct WatchStatus {
  bool ready = false;  // What was on disk at the start has been judged, even if that was nothing.
  // When the watcher's loop last turned. /healthz fails once this is a minute old.
  std::chrono::steady_clock::time_point heartbeat = std::chrono::steady_clock::now();
  std::vector<Alert> firing;
  std::vector<Alert> recent;  // The last few that have resolved, oldest first.
  std::vector<RunStatus> runs;
  std::vector<RuleOutcome> rules;
  uint64_t files = 0;
  uint64_t samples = 0;
  uint64_t late_samples = 0;     // They came after a join had stopped waiting.
  uint64_t dropped_samples = 0;  // They were read but not judged.
  uint64_t damaged_inputs = 0;   // Places in files where data is lost.
};

}  // namespace trainrules
