#pragma once

#include "cli/command.h"
#include "model/report.h"

namespace trainrules {

// `own`, and --junit, --markdown and --github.
std::vector<Option> WithCiOptions(std::vector<Option> own);

// Text for people, made safe for the log of a CI job where the command runs in one.
std::string ForCiLog(const Invocation& invocation, std::string text);

// Writes those that are asked for. Returns false, having said why, if one could not be written.
bool WriteCiReports(const Invocation& invocation, const Report& report);

}  // namespace trainrules
