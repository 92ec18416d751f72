#pragma once

#include <string>
#include <vector>

#include "model/report.h"

// What the reports for CI systems have in common.
namespace trainrules {

// Those that fail the run first, then the graver, and causes before their consequences.
std::vector<const Alert*> WorstFirst(const Report& report);

// "loss_spike at step 120 in run seed_3".
std::string Title(const Alert& alert);
// "waived until 2027-01-31: the reason".
std::string Describe(const Waiver& waiver);

}  // namespace trainrules
