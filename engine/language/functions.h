#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/language/term.h"

namespace trainrules {

inline constexpr double kMostWindowPoints = 100'000;

// A call with its arguments checked.
struct Call {
  const Syntax& syntax;
  std::vector<Operand> args;
  std::optional<Operand> at_least;
  std::optional<Scope> across;  // From "x across layers" as the first argument.
};

// Throws LanguageError. A new function is one line in the table of functions.cc.
Term CompileCall(const Call& call, Program& program);

std::vector<std::string> FunctionNames();

}  // namespace trainrules
