#include "cli/app.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/arguments.h"
#include "cli/config/embedded.h"
#include "model/text.h"

namespace trainrules {

std::vector<Command> AllCommands() {
  return {RunCommand(),     WatchCommand(),    ExecCommand(),   BaselineCommand(),
          InspectCommand(), DumpCommand(),     ExportCommand(), QueryCommand(),
          ProfileCommand(), CheckCommand(),    TestCommand(),   ImportCommand(),
          InitCommand(),    GenerateCommand(), ListCommand(),   ExplainCommand()};
}

namespace {

std::string Overview(const std::vector<Command>& commands) {
  std::string help =
      "trainrules finds silent failures in what training jobs save.\n\n"
      "Usage: rules COMMAND [OPTION]... [ARGUMENT]...\n\nCommands:\n";
  for (const Command& command : commands) {
    const std::string form = command.runs_program ? "... -- COMMAND" : command.operands;
    help += fmt::format("  {:<24}{}\n", command.name + " " + form, command.summary);
  }
  return help +
         "\nA TARGET is a YAML config, or files and folders of data. With data and no config, the\n"
         "default rules run:  rules run runs/exp7\n\n"
         "Exit status:\n"
         "  0  judged, and no alert reached --fail-on\n"
         "  1  an alert reached it\n"
         "  2  a wrong command line or config\n"
         "  3  could not judge: nothing to read, or too little for the rules\n\n"
         "rules COMMAND --help shows a command's options, and rules --version the version.\n";
}

ExitCode Dispatch(std::span<const std::string> words, Console& console, Origins& origins) {
  const std::vector<Command> commands = AllCommands();
  if (words.empty()) {
    console.err << Overview(commands);
    return kExitUsage;
  }
  if (words[0] == "--version" || words[0] == "-V") {
    console.out << "trainrules " << Version() << "\n";
    return kExitPassed;
  }
  const bool wants_help = words[0] == "--help" || words[0] == "-h" || words[0] == "help";
  if (wants_help && words.size() == 1) {
    console.out << Overview(commands);
    return kExitPassed;
  }

  const std::string& name = words[wants_help ? 1 : 0];
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names;
    std::ranges::transform(commands, std::back_inserter(names), &Command::name);
    std::error_code ignored;
    FailUsage("unknown command '" + name + "'", std::filesystem::exists(name, ignored)
                                                    ? "did you mean 'rules run " + name + "'?"
                                                    : Suggest(name, names));
  }
  Invocation invocation{.console = console, .origins = origins};
  if (wants_help || !ParseArguments(*command, words.subspan(1), invocation)) {
    console.out << HelpFor(*command, console.out_terminal);
    return kExitPassed;
  }
  return command->run(invocation);
}

}  // namespace

ExitCode RunApp(std::span<const std::string> words, Console& console) {
  Origins origins;
  try {
    const ExitCode code = Dispatch(words, console, origins);
    if (console.out.flush()) return code;
    console.err << "rules: error: cannot write the results\n";
    return code == kExitPassed ? kExitNotJudged : code;
  } catch (const UsageError& error) {
    console.err << error.what() << "\n";
    return kExitUsage;
  } catch (const LanguageError& error) {
    console.err << origins.Describe(error) << "\n";
    return kExitUsage;
  } catch (const std::exception& error) {
    console.err << "rules: error: " << Printable(error.what()) << "\n";
    return kExitNotJudged;
  }
}

}  // namespace trainrules
