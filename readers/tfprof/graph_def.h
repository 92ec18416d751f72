#pragma once

#include <map>
#include <string>
#include <string_view>

#include "readers/tfprof/capture.h"
#include "readers/tfprof/wire.h"

namespace trainrules::tfprof {

// By "node:output".
using OutputShapes = std::map<std::string, Shape, std::less<>>;

// Adds the nodes of a GraphDef that `capture` lacks, with the parameters and float operations that
// follow from their shapes. `shapes` has those that were seen in a run, which fill in for the
// graph's own. Throws protozero's exceptions.
void AddGraph(std::string_view graph_def, OutputShapes shapes, Capture& capture);

}  // namespace trainrules::tfprof
