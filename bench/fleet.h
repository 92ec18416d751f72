#pragma once

#include <filesystem>

#include "bench/settings.h"

// Each prints its figures, and returns whether all meet their targets.
namespace trainrules::bench {

// One watcher on one core beside a job of 1,024 ranks with 200 series each.
bool MeasureRanks(const Settings& settings, const std::filesystem::path& folder);

// `rules run` on sweeps of 100 and of 1,000 runs.
bool MeasureSweep(const Settings& settings, const std::filesystem::path& folder);

}  // namespace trainrules::bench
