#pragma once

#include <filesystem>

#include "bench/cases.h"
#include "bench/settings.h"

namespace trainrules::bench {

// Times `rules run`, with the default rules, in turns with `cat` and the case's peer, all on the
// same page-cached files. Prints the figures, and returns whether all meet their targets.
bool MeasureThroughput(const Case& input, const Settings& settings,
                       const std::filesystem::path& folder);

}  // namespace trainrules::bench
