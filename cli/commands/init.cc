#include <fmt/core.h>

#include <algorithm>

#include "cli/arguments.h"
#include "cli/commands/new_file.h"
#include "cli/commands/target.h"
#include "cli/config/yaml_file.h"
#include "cli/init/starter_config.h"
#include "readers/remote/paths.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

// `path` as a config in the file `output` must write it.
fs::path SeenFrom(const fs::path& output, const fs::path& path) {
  if (path.is_absolute() || IsRemote(path)) return path;
  const fs::path relative = fs::absolute(path).lexically_normal().lexically_relative(
      fs::absolute(output).lexically_normal().parent_path());
  // A config would read these as standard input and the home folder.
  return relative == "-" || *relative.begin() == "~" ? "." / relative : relative;
}

ExitCode Init(const Invocation& invocation) {
  const std::string output =
      invocation.Has("output") ? invocation.Value("output") : "trainrules.yaml";
  for (const std::string& path : invocation.operands) {
    if (path != "-" && !IsYamlPath(path)) continue;
    FailUsage("init takes files and folders of data, and '" + path + "' is none",
              "for example: rules init runs/exp7 --output exp7.yaml");
  }
  if (output != "-") {
    if (!IsYamlPath(output))
      FailUsage("a config's name ends in .yaml or .yml, unlike '" + output + "'");
    RefuseExistingFile(output);
  }

  const std::vector<Pack> packs = LoadPacks(invocation.origins);
  Invocation with_all_packs = invocation;
  for (const Pack& pack : packs) with_all_packs.options["pack"].push_back(pack.name);
  Target target(with_all_packs, invocation.operands);
  target.ShowProgress();
  const Survey survey = SurveyData(target.config(), target.pipeline());
  target.HideProgress();
  Console& console = invocation.console;
  if (target.ReportFailures(/*with_problems=*/true) != kExitPassed) return kExitNotJudged;
  if (survey.names_by_collection.empty()) {
    console.err << "rules: the files hold no readable values\n";
    return kExitNotJudged;
  }

  std::vector<SourceSpec> sources = target.config().sources;
  for (SourceSpec& source : sources) source.path = SeenFrom(output, source.path);
  const std::string text = StarterConfig(sources, survey, target.config(), packs);
  if (output == "-") {
    console.out << text;
  } else {
    WriteNewFile(output, text);
    console.err << fmt::format("Wrote {0}. Next: rules run {0}\n", Printable(output));
  }
  return kExitPassed;
}

}  // namespace

Command InitCommand() {
  std::vector<Option> options = WithTargetOptions(
      {{"output,o", "FILE", "The new config, or - for stdout (default: trainrules.yaml)"}});
  std::erase_if(options, [](const Option& option) { return LongName(option) == "config"; });
  return {"init",
          "PATH...",
          1,
          SIZE_MAX,
          "Write a commented config for the data that is there",
          "It lists the series and the rules that have data, with their parameters ready to tune. "
          "An existing file is never replaced.",
          options,
          Init};
}

}  // namespace trainrules
