#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/alerts/trigger.h"

namespace trainrules {

// Says what was asked for and, with `suggest`, the nearest names that there are.
std::string WhyNothingSelected(std::span<const Selector> select,
                               const std::vector<const Series*>& all_series, bool suggest);

// Why a rule that reached no verdict on a run could not. `coverage` has one item for each case.
std::string WhyNoData(const Rule& rule, const std::vector<Coverage>& coverage,
                      const std::vector<const Series*>& all_series);

}  // namespace trainrules
