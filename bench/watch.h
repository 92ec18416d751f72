#pragma once

#include <filesystem>

#include "bench/settings.h"

namespace trainrules::bench {

// Measures `rules watch`: the time from a write to its alert, its cost when idle, and its memory
// over a long run. Prints the figures, and returns whether all meet their targets.
bool MeasureWatch(const Settings& settings, const std::filesystem::path& folder);

}  // namespace trainrules::bench
