#pragma once

#include <optional>
#include <span>

#include "engine/rule.h"

namespace trainrules {

// The level of a case's `show` at which its condition would have ceased to hold, all else being as
// it was. It is found by trial, so no rule has to state it. `values` has, by node, the value at the
// point that fired of each node that the condition or `show` reads and that is not elementwise.
std::optional<Threshold> FindThreshold(const Case& source, std::span<const double> values);

}  // namespace trainrules
