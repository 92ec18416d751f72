#pragma once

#include <span>

namespace trainrules {

// A point in a window. Where the series has no steps, `step` counts its points.
struct WindowEntry {
  double step = 0;
  double time = 0;
  double value = 0;
};

// The least-squares slope for each step, or each second. Unknown without two distinct positions.
double Slope(std::span<const WindowEntry> entries, bool per_second);
// The median of the slopes between entries half the window apart, which outliers do not move.
double RobustSlope(std::span<const WindowEntry> entries, bool per_second);

}  // namespace trainrules
