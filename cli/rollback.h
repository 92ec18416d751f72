#pragma once

#include <vector>

#include "model/alert.h"
#include "readers/discovery.h"

namespace trainrules {

// Gives each alert the newest checkpoint of its job from before the trouble began, which for a
// consequence is where its cause began.
void AddCheckpoints(const std::vector<RunPlan>& runs, std::vector<Alert>& alerts);

}  // namespace trainrules
