#pragma once

#include "engine/language/term.h"

namespace trainrules {

// Checks and builds `left op right`, where `syntax` holds the operator. Throws LanguageError.
Term CompileBinary(const Syntax& syntax, const Operand& left, const Operand& right,
                   Program& program);

}  // namespace trainrules
