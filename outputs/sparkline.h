#pragma once

#include <span>
#include <string>

#include "model/alert.h"

namespace trainrules {

// One character for each point: a bar, "×" for NaN or Inf, "·" for unknown. Positive values that
// span over three decades are drawn on a log scale.
std::string Sparkline(std::span<const Point> points);

}  // namespace trainrules
