#pragma once

#include <string>

#include "model/report.h"

namespace trainrules {

// A test for each rule and, if there are several, for each run. A rule without data is skipped, or
// an error if it is required.
std::string ReportAsJunit(const Report& report);

}  // namespace trainrules
