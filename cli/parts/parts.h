#pragma once

#include <vector>

#include "cli/commands/target.h"

// `rules run` shared out among processes: each judges a part of the runs, and one merges the parts.
namespace trainrules {

// `own`, with --part and --merge.
std::vector<Option> WithPartOptions(std::vector<Option> own);

// Prints the judgements of the runs that --part gives to this process, and nothing else.
ExitCode PrintPart(const Invocation& invocation, Target& target);

// The report of JudgeRuns, from the parts in the folder of --merge. A run that is in none of them
// is judged here, so a lost part costs only time.
Report MergeParts(const Invocation& invocation, Target& target);

}  // namespace trainrules
