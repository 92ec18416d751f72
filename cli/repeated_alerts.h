#pragma once

#include <set>
#include <vector>

#include "model/alert.h"
#include "readers/discovery.h"

namespace trainrules {

// A job with two loggers is found as two runs. Leaves one of the alerts that such runs share, and
// names the other runs in its message. In doubt both stay: a lost alert costs more than a repeat.
// Of copies, one whose id is in `published` stays, since people have already been told of it.
void FoldRepeatedAlerts(const std::vector<RunPlan>& runs, std::vector<Alert>& alerts,
                        const std::set<std::string>& published = {});

}  // namespace trainrules
