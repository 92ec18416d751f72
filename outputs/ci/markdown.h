#pragma once

#include <string>

#include "model/report.h"

namespace trainrules {

// GitHub's and GitLab's dialect. Lists are cut so that it fits a step summary.
std::string ReportAsMarkdown(const Report& report);

}  // namespace trainrules
