#pragma once

#include <string>

#include "tests/support/json.h"

namespace trainrules::testing {

// `rules profile TARGET --format json --top 0`.
Json ProfileJson(const std::string& target);
// The row of that name. Throws if there is none.
const Json& RowNamed(const Json& rows, const std::string& name);

}  // namespace trainrules::testing
