#pragma once

#include <array>
#include <span>

#include "engine/language/program.h"

namespace trainrules {

// Applies an elementwise operation. Each argument has as many values as `result`.
//
// Unknown spreads through arithmetic. Logic is three-valued: false and unknown is false. A
// comparison with NaN is unknown too, so that a NaN neither passes a rule nor ends an alert.
void ApplyToColumns(Op op, const std::array<const double*, 3>& args, std::span<double> result);

// Bit for bit, so unknown is the same as unknown.
bool AllSame(std::span<const double> column);
bool AllKnown(std::span<const double> column);

}  // namespace trainrules
