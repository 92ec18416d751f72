#pragma once

#include <vector>

#include "bench/cases.h"

namespace trainrules::bench {

// The same log as CSV and as JSON Lines.
std::vector<Case> TableCases();

}  // namespace trainrules::bench
