#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace trainrules {

// "Against a baseline of 5 runs".
std::string ComparisonHeading(const Report& report);
// A heading, and a row for each comparison: the offenders first. Of the operations of a profile,
// only offenders are listed.
std::vector<std::vector<std::string>> ComparisonRows(const Report& report);

}  // namespace trainrules
