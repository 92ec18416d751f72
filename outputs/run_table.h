#pragma once

#include <string>

#include "model/report.h"
#include "outputs/terminal.h"

namespace trainrules {

// The runs by verdict, the failed ones first. Empty unless there are several.
std::string RunTable(const Report& report, const Terminal& terminal);

}  // namespace trainrules
