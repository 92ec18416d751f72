#include "cli/commands/input_guard.h"

#include <algorithm>

#include "cli/arguments.h"

namespace trainrules {

void RefuseToReplaceInput(const Invocation& invocation, const std::string& option, Target& target) {
  namespace fs = std::filesystem;
  const fs::path path = invocation.Value(option);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return;
  const auto is_it = [&](const fs::path& other) { return fs::equivalent(path, other, ignored); };
  // `rules baseline` renews the baseline that its config names.
  bool is_input =
      is_it(invocation.Value("config")) || std::ranges::any_of(invocation.operands, is_it) ||
      (option != "output" && std::ranges::any_of(target.config().baseline_paths, is_it));
  for (const RunPlan& run : target.pipeline().found().runs) {
    for (const StreamPlan& stream : run.streams) {
      is_input = is_input || std::ranges::any_of(stream, is_it, &FilePlan::path);
    }
  }
  if (is_input) {
    FailUsage("--" + option + " would replace '" + path.native() + "', which is no report",
              "it is one of this command's inputs; name a file of its own");
  }
}

}  // namespace trainrules
