#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/rule_spec.h"

// Pieces of the configs that commands write. Each value takes one line.
namespace trainrules {

// Quoted only where it must be.
std::string YamlScalar(const std::string& text);
std::string YamlList(std::vector<std::string> texts);
// "name: value".
std::string YamlEntry(const Parameter& parameter);
// Wrapped lines, of which the first starts with `first` and the rest with `others`.
std::string YamlComment(std::string_view text, std::string_view first = "# ",
                        std::string_view others = "# ");

}  // namespace trainrules
