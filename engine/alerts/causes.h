#pragma once

#include <span>

#include "engine/rule_group.h"

namespace trainrules {

// Sets `caused_by` where an alert's rule names the rule of another, or is that of a graver one,
// whose trouble had begun when it fired, and had not ended when its own began. `alerts` are one
// run's, in the order of firing.
void LinkCauses(std::span<Finding> alerts);

}  // namespace trainrules
