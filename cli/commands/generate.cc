#include "cli/app.h"
#include "cli/arguments.h"
#include "cli/config/builtins.h"
#include "cli/generate/completions.h"
#include "cli/generate/man_page.h"
#include "cli/generate/schema.h"

namespace trainrules {
namespace {

std::vector<std::string> Kinds() { return {"man", "bash", "zsh", "fish", "schema"}; }

Grammar GrammarOfProgram(Origins& origins) {
  Offer packs{.files = true};
  for (const Pack& pack : LoadPacks(origins)) packs.words.push_back(pack.name);
  return {AllCommands(), {{"RULE", {BuiltinRuleNames()}}, {"PACK", packs}, {"WHAT", {Kinds()}}}};
}

std::string Generated(const std::string& kind, Origins& origins) {
  if (kind == "man") return ManPage(AllCommands());
  if (kind == "bash") return BashCompletions(GrammarOfProgram(origins));
  if (kind == "zsh") return ZshCompletions(GrammarOfProgram(origins));
  if (kind == "fish") return FishCompletions(GrammarOfProgram(origins));
  if (kind == "schema") return ConfigSchema(origins);
  FailUsage("cannot generate '" + kind + "'", Suggest(kind, Kinds()));
}

ExitCode Generate(const Invocation& invocation) {
  invocation.console.out << Generated(invocation.operands[0], invocation.origins);
  return kExitPassed;
}

}  // namespace

Command GenerateCommand() {
  return {"generate",
          "WHAT",
          1,
          1,
          "Print the man page, shell completions or the schema of configs",
          "WHAT is man, bash, zsh, fish or schema. The last is a JSON Schema, with which editors "
          "complete and check configs.",
          {},
          Generate};
}

}  // namespace trainrules
