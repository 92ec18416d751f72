#pragma once

#include <span>

#include "engine/rule_spec.h"
#include "model/alert.h"

namespace trainrules {

struct RaisedAlert {
  Alert* alert = nullptr;
  const RuleSpec* rule = nullptr;
  uint32_t restarts = 0;  // Of the run, before it fired.
};

// Sets `caused_by` where an alert's rule names the rule of another whose trouble had begun when it
// fired, and had not ended when its own began. `alerts` are one run's, in the order of firing.
void LinkCauses(std::span<const RaisedAlert> alerts);

}  // namespace trainrules
