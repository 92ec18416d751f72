#include "cli/commands/time_option.h"

#include <fmt/core.h>

#include "cli/arguments.h"
#include "engine/language/parser.h"

namespace trainrules {

std::optional<double> SecondsOption(const Invocation& invocation, const std::string& option,
                                    double least) {
  if (!invocation.Has(option)) return std::nullopt;
  const std::string text = invocation.Value(option);
  std::string hint = "give a time such as 90s, 30m or 2h";
  try {
    const Syntax syntax = Parse({text});
    if (syntax.kind == Syntax::Kind::kDuration || syntax.kind == Syntax::Kind::kNumber) {
      if (syntax.number >= least) return syntax.number;
      hint = fmt::format("give a time of {}s or more", least);
    }
  } catch (const LanguageError&) {
    // The message below serves.
  }
  FailUsage(fmt::format("--{} cannot be '{}'", option, text), hint);
}

}  // namespace trainrules
