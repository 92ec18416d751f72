#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/provenance.h"
#include "model/report.h"
#include "outputs/json_writer.h"
#include "outputs/terminal.h"

// What debuggers record of operations, for people and as JSON.
namespace trainrules {

// "RealDiv model/truediv on /job:localhost/replica:0/task:0/device:CPU:0".
std::string OperationAsText(const Provenance& origin);
// As in a Python traceback, the innermost last. The lines are printable.
std::vector<std::string> StackAsLines(const Provenance& origin, const Terminal& terminal);
void WriteProvenance(const Provenance& origin, JsonWriter& json);

// Those of one run, device by device. Empty if it has none.
std::string ExecutedOpsAsText(std::span<const ExecutedOps> ops, const std::string& run,
                              const Terminal& terminal);

}  // namespace trainrules
