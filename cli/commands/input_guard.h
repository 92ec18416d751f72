#pragma once

#include "cli/commands/target.h"

namespace trainrules {

// Throws UsageError if the file that `option` names is one that the command reads. The mistake is
// easy: `rules run --junit a.csv b.csv`.
void RefuseToReplaceInput(const Invocation& invocation, const std::string& option, Target& target);

}  // namespace trainrules
