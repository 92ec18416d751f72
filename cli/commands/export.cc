#include <iostream>
#include <sstream>

#include "cli/arguments.h"
#include "cli/commands/target.h"
#include "cli/export/exporter.h"
#include "model/text.h"

namespace trainrules {
namespace {

void Answer(const std::string& request, Exporter& exporter) {
  std::istringstream words(request);
  std::string verb;
  words >> verb;
  size_t series = 0;
  size_t file = 0;
  SamplePlace place;
  if (verb == "list") {
    exporter.PrintNews();
  } else if (verb == "elements" && words >> series >> file >> place.part >> place.nth) {
    exporter.PrintElements(series, place, file);
  } else {
    FailUsage("'" + request + "' is not a request",
              "send 'list' or 'elements SERIES FILE PART NTH'");
  }
}

ExitCode Export(const Invocation& invocation) {
  const Config config = ConfigFor(invocation, invocation.operands);
  const LocalStorage storage;
  Console& console = invocation.console;
  const bool on_request = invocation.Has("on-request");
  Exporter exporter(config, storage, {invocation.Value("run"), Jobs(invocation), on_request},
                    console.out);
  if (on_request) {
    for (std::string request; console.out.flush() && std::getline(std::cin, request);) {
      Answer(request, exporter);
    }
    return kExitPassed;
  }
  const std::vector<std::string> failures = exporter.PrintNews();
  for (const std::string& failure : failures)
    console.err << "rules: " << Printable(failure) << "\n";
  return failures.empty() ? kExitPassed : kExitNotJudged;
}

}  // namespace

Command ExportCommand() {
  return {"export",
          "TARGET...",
          0,
          SIZE_MAX,
          "Print a run's samples with their elements, for programs",
          "Each line is JSON, and one with the key 'bytes' is followed by that many bytes of a "
          "tensor. The Python package's create_trial reads through this command.",
          WithTargetOptions(
              {{"run", "NAME", "The run to print, where the data holds several"},
               {"on-request", "", "Keep running, and print what each line of stdin asks for"}}),
          Export};
}

}  // namespace trainrules
