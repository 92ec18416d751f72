#pragma once

#include <span>
#include <string>

#include "model/alert.h"
#include "outputs/terminal.h"

namespace trainrules {

// What happened, where and when, the values that led up to it, and what to try.
std::string AlertAsText(const Alert& alert, std::span<const Alert* const> consequences,
                        const Terminal& terminal);

}  // namespace trainrules
