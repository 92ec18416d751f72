#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace trainrules {

// rules(1), in the man macros of roff.
std::string ManPage(const std::vector<Command>& commands);

}  // namespace trainrules
