#pragma once

#include <vector>

#include "readers/profiles/culprits.h"

namespace trainrules::profiles {

// What the host's threads did in one step.
struct HostStep {
  uint64_t events = 0;
  Tally operations;  // Self time in nanoseconds.
  Tally input;       // The same, of the input pipeline while the loop waits for it.
};

// Adds the host's tables to `costs`, and returns an entry for each of `steps`, which are in order
// and apart. `waits` is when the loop waits for input.
std::vector<HostStep> AnalyseHost(Timeline& timeline, const std::vector<Period>& steps,
                                  const TimeSet& waits, CostTables& costs);

// Adds an operation of a TensorFlow graph to the tables of types and scopes. Its name is that of
// the node, such as "dense_1/MatMul".
void AddGraphNode(const Cost& node, std::string_view type, CostTables& costs);
// The same for its time on a device, which is kept apart from the time to launch it.
void AddDeviceNode(Cost node, std::string_view type, CostTables& costs);

}  // namespace trainrules::profiles
