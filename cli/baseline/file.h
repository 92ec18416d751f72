#pragma once

#include <string>
#include <string_view>

#include "model/baseline.h"

// The baseline file. docs/gates.md describes the format.
namespace trainrules {

std::string BaselineAsJson(const Baseline& baseline);

// Whether the start of a file says that it is one.
bool StartsLikeBaseline(std::string_view text);
// Throws std::runtime_error, whose text names the place but not the file.
Baseline ParseBaseline(std::string_view text);

}  // namespace trainrules
