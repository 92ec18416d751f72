#include <fmt/core.h>

#include "cli/arguments.h"
#include "cli/commands/new_file.h"
#include "cli/sagemaker/job_importer.h"
#include "cli/sagemaker/json_file.h"
#include "model/format.h"

namespace trainrules {
namespace {

ExitCode Import(const Invocation& invocation) {
  const std::string& service = invocation.operands[0];
  if (service != "sagemaker") {
    FailUsage("cannot import from '" + service + "'", "write: rules import sagemaker FILE");
  }
  const sagemaker::ImportedJob job = sagemaker::ImportJob(
      sagemaker::ReadJsonFile(invocation.operands[1], invocation.origins), invocation.origins);
  Console& console = invocation.console;
  if (const std::string path = invocation.Value("output"); path.empty() || path == "-") {
    console.out << sagemaker::ConfigText(job);
  } else {
    WriteNewFile(path, sagemaker::ConfigText(job));
  }
  console.err << fmt::format("Imported {}.{}{}\n", FormatCount(job.rules.size(), "rule"),
                             job.rules.empty() ? " The config runs the default rules." : "",
                             job.left_out.empty() ? "" : " Not carried over:");
  for (const std::string& note : job.left_out) {
    console.err << "  - " << console.err_terminal.Wrap(Printable(note), 4) << "\n";
  }
  return kExitPassed;
}

}  // namespace

Command ImportCommand() {
  return {"import",
          "sagemaker FILE",
          2,
          2,
          "Turn a SageMaker job's rules into a config",
          "FILE is the JSON of a CreateTrainingJob request or a DescribeTrainingJob response, or - "
          "for standard input. What cannot carry over is listed on stderr and in the config's "
          "comments.",
          {{"output,o", "FILE", "Write the config to this new file, and not to stdout"}},
          Import};
}

}  // namespace trainrules
