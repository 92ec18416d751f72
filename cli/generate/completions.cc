#include "cli/generate/completions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/arguments.h"
#include "model/text.h"

namespace trainrules {
namespace {

Offer OfferFor(const Grammar& grammar, const Option& option) {
  if (!option.choices.empty()) return {option.choices};
  const auto known = grammar.placeholders.find(option.value_name);
  if (known != grammar.placeholders.end()) return known->second;
  constexpr std::array<std::string_view, 8> kPathWords = {"FILE", "DIR",    "FOLDER", "PATH",
                                                          "RUN",  "TARGET", "CONFIG", "BASELINE"};
  return {.files = std::ranges::any_of(kPathWords, [&](std::string_view word) {
            return option.value_name.find(word) != std::string::npos;
          })};
}

// Later operands are always paths, or text that nothing can complete.
Offer FirstOperand(const Grammar& grammar, const Command& command) {
  if (command.most_operands == 0) return {};
  const std::string word = command.operands.substr(0, command.operands.find(' '));
  if (!word.empty() && IsLower(word[0])) return {{word}};
  const auto known = grammar.placeholders.find(word);
  return known != grammar.placeholders.end() ? known->second : Offer{.files = true};
}

std::vector<Option> OptionsOf(const Command& command) {
  std::vector<Option> options = command.options;
  options.push_back({"help,h", "", "Show this help"});
  return options;
}

std::vector<std::string> Spellings(const Option& option) {
  if (ShortName(option).empty()) return {"--" + LongName(option)};
  return {"--" + LongName(option), "-" + ShortName(option)};
}

std::string CommandNames(const Grammar& grammar) {
  std::vector<std::string> names;
  std::ranges::transform(grammar.commands, std::back_inserter(names), &Command::name);
  return Join(names, " ");
}

std::string Backslashed(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string BashOffer(const Offer& offer) {
  return fmt::format("words='{}' files={}", Join(offer.words, " "), offer.files ? 1 : 0);
}

std::string BashCase(const Grammar& grammar, const Command& command) {
  std::vector<std::string> flags;
  std::string values;
  for (const Option& option : OptionsOf(command)) {
    flags.push_back("--" + LongName(option));
    if (option.value_name.empty()) continue;
    values += fmt::format("        {}) {} ;;\n", Join(Spellings(option), " | "),
                          BashOffer(OfferFor(grammar, option)));
  }
  return fmt::format(
      R"(    {0})
      options='{1}' runs_program={2}
      case $previous in
{3}        {0}) {4} ;;
        *) {5} ;;
      esac
      ;;
)",
      command.name, Join(flags, " "), command.runs_program ? 1 : 0, values,
      BashOffer(FirstOperand(grammar, command)),
      BashOffer(command.most_operands > 1 ? Offer{.files = true} : FirstOperand(grammar, command)));
}

std::string ZshQuoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string ZshAction(const Offer& offer) {
  const std::string words = Join(offer.words, " ");
  if (words.empty()) return offer.files ? "_files" : " ";
  return offer.files ? "{compadd " + words + "; _files}" : "(" + words + ")";
}

std::string ZshCase(const Grammar& grammar, const Command& command) {
  std::vector<std::string> specs;
  for (const Option& option : OptionsOf(command)) {
    const bool is_flag = option.value_name.empty();
    const std::string value = is_flag ? ""
                                      : fmt::format(":{}:{}", Backslashed(option.value_name, ":"),
                                                    ZshAction(OfferFor(grammar, option)));
    for (const std::string& spelling : Spellings(option)) {
      const std::string_view joiner = spelling.starts_with("--") ? "=" : "+";
      specs.push_back(fmt::format("{}{}{}[{}]{}", option.repeats ? "*" : "", spelling,
                                  is_flag ? "" : joiner, Backslashed(option.help, "[]:"), value));
    }
  }
  if (command.most_operands > 0)
    specs.push_back("1:argument:" + ZshAction(FirstOperand(grammar, command)));
  if (command.most_operands > 1) specs.emplace_back("*:file:_files");
  for (std::string& spec : specs) spec = ZshQuoted(spec);
  return fmt::format("    {})\n      {}_arguments -S \\\n        {}\n      ;;\n", command.name,
                     command.runs_program ? "_rules_program || " : "",
                     Join(specs, " \\\n        "));
}

std::string FishQuoted(std::string_view text) { return "'" + Backslashed(text, "'") + "'"; }

std::string FishOffer(const Offer& offer) {
  return (offer.files ? " -F" : " -f") +
         (offer.words.empty() ? "" : " -a " + FishQuoted(Join(offer.words, " ")));
}

std::string FishLines(const Grammar& grammar, const Command& command) {
  const std::string start = fmt::format("complete -c rules -n '__rules_in {}'", command.name);
  std::string lines = fmt::format("\ncomplete -c rules -n __fish_use_subcommand -a {} -d {}\n",
                                  command.name, FishQuoted(command.summary));
  for (const Option& option : OptionsOf(command)) {
    lines +=
        fmt::format("{} -l {}{}{} -d {}\n", start, LongName(option),
                    ShortName(option).empty() ? "" : " -s " + ShortName(option),
                    option.value_name.empty() ? "" : " -r" + FishOffer(OfferFor(grammar, option)),
                    FishQuoted(option.help));
  }
  lines += start + FishOffer(FirstOperand(grammar, command)) + "\n";
  if (command.most_operands > 1) lines += start + " -n 'not __fish_is_nth_token 2' -F\n";
  if (command.runs_program) lines += start + " -a '(__rules_program)'\n";
  return lines;
}

}  // namespace

std::string BashCompletions(const Grammar& grammar) {
  std::string cases;
  for (const Command& command : grammar.commands) cases += BashCase(grammar, command);
  return fmt::format(R"sh(# Completions of `rules` for bash, written by `rules generate bash`.
_rules() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  local command=${{COMP_WORDS[1]}} words='' options='' files=0 runs_program=0
  # bash splits --name=value into three words.
  if [[ $word == = ]]; then
    word=
  elif [[ $previous == = ]]; then
    previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  ((COMP_CWORD > 1)) || command=help
  case $command in
    help) words='{}' options='--help --version' ;;
{}  esac
  if ((runs_program)) && [[ $previous == -- ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return
  elif ((runs_program)) && [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *' -- '* ]]; then
    words='' files=1
  elif [[ $word == -* ]]; then
    words=$options files=0
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  # With no word to offer, bash completes the names of files itself, and quotes them.
  if ((files)); then compopt -o default 2>/dev/null; fi
  return 0
}}
complete -F _rules rules
)sh",
                     CommandNames(grammar), cases);
}

std::string ZshCompletions(const Grammar& grammar) {
  std::string summaries;
  std::string cases;
  for (const Command& command : grammar.commands) {
    summaries += "    " + ZshQuoted(command.name + ":" + command.summary) + "\n";
    cases += ZshCase(grammar, command);
  }
  return fmt::format(R"sh(#compdef rules
# Completions of `rules` for zsh, written by `rules generate zsh`.

# Completes what follows `--` as a command line of its own. It fails before that.
_rules_program() {{
  local -i dashes=${{words[(i)--]}}
  ((dashes < CURRENT)) || return 1
  shift dashes words
  ((CURRENT -= dashes))
  _normal
  return 0
}}

_rules() {{
  local -a summaries=(
{}  )
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    if [[ $PREFIX == -* ]]; then compadd -- --help --version; else _describe command summaries; fi
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}

if [[ $funcstack[1] == _rules ]]; then _rules "$@"; else compdef _rules rules; fi
)sh",
                     summaries, cases);
}

std::string FishCompletions(const Grammar& grammar) {
  std::string script = R"sh(# Completions of `rules` for fish, written by `rules generate fish`.
function __rules_in
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]
end

# Completes what follows `--` as a command line of its own.
function __rules_program
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    set -l line (string escape -- $words) (commandline -ct)
    complete -C "$line"
end

complete -c rules -f
complete -c rules -n __fish_use_subcommand -l help -s h -d 'List the commands'
complete -c rules -n __fish_use_subcommand -l version -s V -d 'Show the version'
)sh";
  script += fmt::format("complete -c rules -n '__rules_in help' -a '{}'\n", CommandNames(grammar));
  for (const Command& command : grammar.commands) script += FishLines(grammar, command);
  return script;
}

}  // namespace trainrules
