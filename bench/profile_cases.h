#pragma once

#include <filesystem>

#include "bench/cases.h"
#include "bench/settings.h"

namespace trainrules::bench {

Case TraceCase();

// Times `rules profile` on a trace of over 2 GB, prints what it measured, and returns whether the
// target is met.
bool MeasureLargeTrace(const Settings& settings, const std::filesystem::path& folder);

}  // namespace trainrules::bench
