#include "cli/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "model/text.h"
#include "readers/remote/paths.h"

namespace trainrules {
namespace {

namespace po = boost::program_options;

std::vector<po::option> Split(const Command& command, std::span<const std::string> words) {
  po::options_description known;
  known.add_options()("help,h", "");
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    if (option.value_name.empty()) {
      known.add_options()(option.name.c_str(), "");
    } else {
      known.add_options()(option.name.c_str(), po::value<std::string>());
    }
    names.push_back("--" + LongName(option));
  }
  try {
    // Abbreviations would break when an option is added.
    return po::command_line_parser(std::vector(words.begin(), words.end()))
        .options(known)
        .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
        .run()
        .options;
  } catch (const po::unknown_option& error) {
    const std::string given = error.get_option_name();
    FailUsage(fmt::format("{} has no option '{}'", command.name, given),
              Suggest(given.substr(0, given.find('=')), names));
  } catch (const po::error& error) {
    FailUsage(error.what());
  }
}

// A FILE or a folder is the program's own, but for these two. Data is a PATH.
bool NamesLocalPath(const Option& option) {
  const std::string& kind = option.value_name;
  return (kind == "FILE" || kind == "DIR" || kind == "FOLDER") && LongName(option) != "config" &&
         LongName(option) != "done-file";
}

void CheckValues(const Option& option, const std::vector<std::string>& values) {
  if (values.size() > 1 && !option.repeats) FailUsage("--" + LongName(option) + " is given twice");
  for (const std::string& value : values) {
    if (value.empty()) FailUsage("--" + LongName(option) + " is empty");
    if (IsRemote(value) && NamesLocalPath(option)) {
      FailUsage("--" + LongName(option) + " takes a local path",
                "only data, configs and baselines can be in a bucket");
    }
    if (option.choices.empty() || std::ranges::count(option.choices, value) > 0) continue;
    FailUsage(fmt::format("--{} cannot be '{}'", LongName(option), value),
              "choose from: " + Join(option.choices, ", "));
  }
}

}  // namespace

std::string LongName(const Option& option) { return option.name.substr(0, option.name.find(',')); }

std::string ShortName(const Option& option) {
  const size_t comma = option.name.find(',');
  return comma == std::string::npos ? "" : option.name.substr(comma + 1);
}

void FailUsage(const std::string& message, const std::string& hint) {
  throw UsageError("rules: error: " + Printable(message) +
                   (hint.empty() ? "" : "\n  " + Printable(hint)));
}

bool ParseArguments(const Command& command, std::span<const std::string> words,
                    Invocation& invocation) {
  if (const auto dashes = std::ranges::find(words, "--");
      command.runs_program && dashes != words.end()) {
    invocation.program.assign(dashes + 1, words.end());
    words = {words.begin(), dashes};
  }
  for (const po::option& option : Split(command, words)) {
    if (option.string_key == "help") return false;
    auto& list =
        option.position_key >= 0 ? invocation.operands : invocation.options[option.string_key];
    list.insert(list.end(), option.value.begin(), option.value.end());
  }
  for (const Option& option : command.options) {
    CheckValues(option, invocation.Values(LongName(option)));
  }
  const size_t count = invocation.operands.size();
  if (count < command.fewest_operands || count > command.most_operands) {
    FailUsage(fmt::format("too {} arguments", count < command.fewest_operands ? "few" : "many"),
              fmt::format("usage: rules {} {}", command.name, command.operands));
  }
  return true;
}

std::string HelpFor(const Command& command, const Terminal& terminal) {
  constexpr size_t kIndent = 24;
  std::string help =
      fmt::format("Usage: rules {} [OPTION]... {}\n\n{}\n\nOptions:\n", command.name,
                  command.operands, terminal.Wrap(command.summary + ". " + command.details, 0));
  for (const Option& option : command.options) {
    const std::string short_form = ShortName(option).empty() ? "" : "-" + ShortName(option) + ", ";
    const std::string form =
        fmt::format("  {}--{} {}", short_form, LongName(option), option.value_name);
    const std::string choices = option.choices.empty() ? "" : ": " + Join(option.choices, ", ");
    help += fmt::format("{:<{}}{}\n", form, kIndent, terminal.Wrap(option.help + choices, kIndent));
  }
  return help + fmt::format("{:<{}}Show this help\n", "  -h, --help", kIndent);
}

}  // namespace trainrules
