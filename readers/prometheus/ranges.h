#pragma once

#include <vector>

#include "readers/discovery.h"

namespace trainrules::prometheus {

// Settles the range of each Prometheus source that has none yet. One without a `start` covers the
// times that the other sources have recorded, which are read for that.
void SettleRanges(const std::vector<SourceSpec>& sources, const FolderNamer& name_folder);

}  // namespace trainrules::prometheus
