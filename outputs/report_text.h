#pragma once

#include <string>

#include "model/report.h"
#include "outputs/terminal.h"

namespace trainrules {

std::string ReportAsText(const Report& report, const Terminal& terminal);
// The same without the alerts, for when those have been shown as they came.
std::string ClosingText(const Report& report, const Terminal& terminal);
std::string InventoryAsText(const Inventory& inventory, const Terminal& terminal);

// "path, offset 120: message".
std::string Describe(const Problem& problem);

}  // namespace trainrules
