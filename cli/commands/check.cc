#include <fmt/core.h>

#include "cli/commands/sending.h"
#include "cli/commands/target.h"
#include "model/format.h"
#include "model/text.h"
#include "readers/io/files.h"
#include "readers/remote/paths.h"

namespace trainrules {
namespace {

ExitCode Check(const Invocation& invocation) {
  const std::string& path = invocation.operands[0];
  const Config config = LoadConfigAndWarn(path, invocation);
  Console& console = invocation.console;
  const size_t sources = config.sources.size() + config.collectors.size();
  if (sources == 0) {
    console.err << "rules: warning: the config has no 'sources', so it serves only with --config\n";
  }
  // The job that will write them may not have started.
  for (const SourceSpec& source : config.sources) {
    if (!IsRemote(source.path) && !Exists(source.path)) {
      console.err << "rules: warning: " << Printable(source.path.string()) << " does not exist\n";
    }
  }
  WarnOfUnusableSettings(config, console);
  const bool sends_tests = invocation.Has("send-test");
  if (sends_tests && config.delivery.outputs.empty()) {
    throw LanguageError(config.origin, 0, "the config has no 'outputs' to test",
                        "for example: outputs: [{slack: \"${SLACK_WEBHOOK}\"}]");
  }
  std::vector<std::string> names;
  names.reserve(config.rules.size());
  for (const Rule& rule : config.rules) names.push_back(rule.spec.name);
  console.out << fmt::format("{} is valid: {}, {}{}\n", Printable(path),
                             FormatCount(sources, "source"), FormatCount(names.size(), "rule"),
                             names.empty() ? "" : " (" + Join(names, ", ") + ")");
  return !sends_tests || SendTests(config, console) ? kExitPassed : kExitAlert;
}

}  // namespace

Command CheckCommand() {
  return {"check",
          "CONFIG",
          1,
          1,
          "Validate a config",
          "It is parsed, and every expression and message is type-checked. No data is read.",
          {{"send-test", "", "Send a test alert to each output; exit status 1 if one fails"}},
          Check};
}

}  // namespace trainrules
