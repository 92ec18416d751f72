#pragma once

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "cli/config/config.h"
#include "outputs/terminal.h"

namespace trainrules {

enum ExitCode : int {
  kExitPassed = 0,
  kExitAlert = 1,
  kExitUsage = 2,
  kExitNotJudged = 3,
};

// Results go to `out`; progress and diagnostics go to `err`.
struct Console {
  std::ostream& out;
  std::ostream& err;
  Terminal out_terminal;
  Terminal err_terminal;
};

struct Option {
  std::string name;        // Without dashes; a short form follows a comma: "jobs,j".
  std::string value_name;  // Empty for a flag.
  std::string help;
  std::vector<std::string> choices;  // If there are any, the value must be one of them.
  bool repeats = false;
};

// A command line after parsing, and what a command needs to carry it out.
struct Invocation {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> options;
  Console& console;
  Origins& origins;
  std::vector<std::string> program;  // What follows `--`, for a command that `runs_program`.

  // An option's value, or "" if it was not given.
  std::string Value(const std::string& option) const;
  std::vector<std::string> Values(const std::string& option) const;
  bool Has(const std::string& flag) const { return options.contains(flag); }
};

// `run` may throw UsageError or LanguageError.
struct Command {
  std::string name;
  std::string operands;  // For help: "TARGET...".
  size_t fewest_operands = 0;
  size_t most_operands = 0;
  std::string summary;
  std::string details;
  std::vector<Option> options;
  ExitCode (*run)(const Invocation&) = nullptr;
  bool runs_program = false;
};

Command RunCommand();
Command WatchCommand();
Command ExecCommand();
Command BaselineCommand();
Command InspectCommand();
Command DumpCommand();
Command QueryCommand();
Command ProfileCommand();
Command CheckCommand();
Command TestCommand();
Command ImportCommand();
Command ExportCommand();
Command InitCommand();
Command GenerateCommand();
Command ListCommand();
Command ExplainCommand();

}  // namespace trainrules
