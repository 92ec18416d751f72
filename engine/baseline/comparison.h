#pragma once

#include <optional>

#include "engine/language/program.h"
#include "model/baseline.h"
#include "model/report.h"

namespace trainrules {

// How many bins a series' curve gets, in a baseline and in the run that is held against it.
size_t BinsFor(const Series& series);

// Holds one figure of a curve against the same of the known-good runs. The interval is that of a
// further run's difference from them, and is wide enough to hold for `tests` such comparisons at
// once. docs/gates.md has the method. Nothing, if the curves have nothing in common.
std::optional<Comparison> Compare(const ComparisonSpec& spec, const Curve& own,
                                  std::span<const Curve> known_good, size_t tests);

}  // namespace trainrules
