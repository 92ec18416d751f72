#include "cli/commands/target.h"
#include "outputs/json.h"

namespace trainrules {
namespace {

ExitCode Dump(const Invocation& invocation) {
  Target target(invocation, invocation.operands, Doubtful::kKeep);
  bool found_any = false;
  for (const RunPlan& run : target.pipeline().found().runs) {
    target.pipeline().ReadAsWritten(run, [&](const FilePlan& file, const Batch& batch) {
      for (const Sample& sample : batch.samples) {
        invocation.console.out << SampleAsJsonLine(sample, run.name, file.relative_path);
        found_any = true;
      }
    });
  }
  const ExitCode code = target.ReportFailures(/*with_problems=*/true);
  if (found_any || code != kExitPassed) return code;
  invocation.console.err << "rules: the files hold no readable values\n";
  return kExitNotJudged;
}

}  // namespace

Command DumpCommand() {
  return {"dump",
          "TARGET...",
          0,
          SIZE_MAX,
          "Print every sample as it was written, as JSON Lines",
          "Nothing is merged or dropped: steps repeat after a restart, and saved reductions keep "
          "their own names. Tensors and histograms are given by their statistics.",
          WithTargetOptions({{"format", "FORMAT", "How to print", {"jsonl"}}}),
          Dump};
}

}  // namespace trainrules
