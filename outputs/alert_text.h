#pragma once

#include <string>

#include "model/alert.h"
#include "outputs/terminal.h"

namespace trainrules {

// What happened, where and when, the values that led up to it, and what to try.
std::string AlertAsText(const Alert& alert, const Terminal& terminal);

}  // namespace trainrules
