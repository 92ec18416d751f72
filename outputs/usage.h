#pragma once

#include <span>
#include <string>

#include "model/usage.h"
#include "outputs/json_writer.h"
#include "outputs/terminal.h"

namespace trainrules {

// A titled table, or "". Single cores, and single GPUs of several, are shown only `in_detail`.
std::string UsageAsText(std::span<const Usage> rows, bool in_detail, const Terminal& terminal);
void WriteUsage(std::span<const Usage> rows, JsonWriter& json);

}  // namespace trainrules
