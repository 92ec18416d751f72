#pragma once

#include <string>
#include <string_view>

#include "cli/config/origins.h"

namespace trainrules {

// The text of cli/config/schema.yaml. cmake/schema.cmake writes the definition.
std::string_view SchemaSource();

// That as JSON, with the built-in rules, their parameters, the packs and the collections added.
std::string ConfigSchema(Origins& origins);

}  // namespace trainrules
