#include <fmt/core.h>

#include "cli/baseline/file.h"
#include "cli/baseline/loading.h"
#include "cli/commands/input_guard.h"
#include "cli/commands/result_file.h"
#include "cli/commands/target.h"
#include "engine/baseline/builder.h"
#include "model/format.h"

namespace trainrules {
namespace {

constexpr size_t kExactPoints = 24;

ExitCode MakeBaseline(const Invocation& invocation) {
  Target target(invocation, invocation.operands);
  RefuseToReplaceInput(invocation, "output", target);
  target.ShowProgress();
  const RecordedRuns recorded =
      RecordRuns(target.config(), target.pipeline(),
                 invocation.Has("exact") ? RunRecord::kMostExactPoints : kExactPoints);
  target.HideProgress();

  Console& console = invocation.console;
  for (const std::string& fault : recorded.faults) {
    console.err << "rules: error: " << Printable(fault) << "\n";
  }
  if (!recorded.faults.empty()) {
    console.err << "rules: no baseline was written\n";
    return kExitNotJudged;
  }
  for (const Alert& alert : recorded.alerts) {
    if (alert.severity == Severity::kInfo || !alert.caused_by.empty()) continue;
    console.err << fmt::format("rules: warning: run {} may not be a good one: {}: {}\n",
                               Printable(alert.run), alert.rule, Printable(alert.message));
  }
  for (const std::string& run : recorded.short_runs) {
    console.err << "rules: warning: run " << Printable(run)
                << " ends far sooner than the others, so its short series are left out\n";
  }
  const Baseline& baseline = recorded.baseline;
  const std::string path = invocation.Value("output");
  if (path.empty()) {
    console.out << BaselineAsJson(baseline);
    return kExitPassed;
  }
  WriteResultFile(path, BaselineAsJson(baseline));
  console.out << fmt::format("Wrote {} of {} to {}.\n",
                             FormatCount(baseline.series.size(), "series", "series"),
                             FormatCount(baseline.runs.size(), "run"), Printable(path));
  if (baseline.runs.size() < 5) {
    console.out << "With under 5 runs, the spread between seeds is partly assumed.\n";
  }
  return kExitPassed;
}

}  // namespace

Command BaselineCommand() {
  return {"baseline",
          "RUN...",
          0,
          SIZE_MAX,
          "Save known-good runs as a small file, for --baseline",
          "RUN is a run, a folder of runs, or a config. Five runs that differ only in their seeds "
          "show how far a further one may stray.",
          WithTargetOptions({{"output,o", "FILE", "Where to write it (default: stdout)"},
                             {"exact", "", "Keep every step's values, for a test of determinism"}}),
          MakeBaseline};
}

}  // namespace trainrules
