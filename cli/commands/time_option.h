#pragma once

#include <optional>
#include <string>

#include "cli/command.h"

namespace trainrules {

// The seconds of an option such as "--grace 2m", if it was given. Throws UsageError.
std::optional<double> SecondsOption(const Invocation& invocation, const std::string& option,
                                    double least);

}  // namespace trainrules
