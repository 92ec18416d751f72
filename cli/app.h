#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace trainrules {

// The whole program. `words` are the command line without the program's name.
ExitCode RunApp(std::span<const std::string> words, Console& console);

}  // namespace trainrules
