#pragma once

#include <string>

#include "model/report.h"

// The workflow commands of GitHub Actions.
namespace trainrules {

// The worst alerts, up to the ten of each level that GitHub shows, and why data was not judged.
std::string ReportAsAnnotations(const Report& report);

// `text` between commands that keep the runner from obeying anything in it.
std::string WithCommandsStopped(const std::string& text);

}  // namespace trainrules
