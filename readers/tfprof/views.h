#pragma once

#include "model/profile.h"
#include "readers/tfprof/capture.h"

namespace trainrules::tfprof {

// Replaces the tables of types, scopes and code with the graph's, summed over the capture's steps
// and with the longest first.
// Returns the sum over all nodes.
Cost FillViews(const Capture& capture, CostTables& costs);

}  // namespace trainrules::tfprof
