#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/pipeline.h"
#include "outputs/progress_bar.h"

namespace trainrules {

// `own`, and the options of every command that reads data.
std::vector<Option> WithTargetOptions(std::vector<Option> own);
Option TextOrJsonOption();
Option ConfigOption();
Option PackOption();
Option FailOnOption();
Option BaselineOption();
ExitCode ExitCodeOf(Verdict verdict);

// The config of --config, or the default one.
Config ChosenConfig(const Invocation& invocation);
Config LoadConfigAndWarn(const std::string& path, const Invocation& invocation);

// The config that `paths` name, or the chosen one with them as its sources.
Config ConfigFor(const Invocation& invocation, std::span<const std::string> paths);
size_t Jobs(const Invocation& invocation);

// The data that a command line names, directly or through a config.
class Target {
 public:
  Target(const Invocation& invocation, std::span<const std::string> paths,
         Doubtful doubtful = Doubtful::kSkip);

  Config& config() { return config_; }
  Pipeline& pipeline() { return pipeline_; }

  // For commands that print only after reading.
  void ShowProgress();
  void HideProgress();
  // For commands that judge nothing: tells stderr what could not be read.
  ExitCode ReportFailures(bool with_problems) const;

 private:
  Console& console_;
  Config config_;
  LocalStorage storage_;
  Pipeline pipeline_;
  std::optional<ProgressBar> progress_;
};

}  // namespace trainrules
