#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command.h"

namespace trainrules {

// In the order in which help lists them.
std::vector<Command> AllCommands();

// The whole program. `words` are the command line without the program's name.
ExitCode RunApp(std::span<const std::string> words, Console& console);

}  // namespace trainrules
