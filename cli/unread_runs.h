#pragma once

#include <string>
#include <vector>

#include "readers/discovery.h"

namespace trainrules {

// Why a sweep cannot pass: folders beside its runs hold a file that is named like their logs, but
// is empty or cannot be read, as when a job died at its start.
std::vector<std::string> UnreadRuns(const Discovery& found);

}  // namespace trainrules
