#pragma once

#include <string>
#include <vector>

#include "cli/config/builtins.h"
#include "cli/init/survey.h"

namespace trainrules {

// A commented config that judges the data as the default pack does. Whatever it suggests is
// commented out, and valid once the leading "# " is removed. `config` holds the rules of all
// `packs`, and the sources are written as they are given.
std::string StarterConfig(const std::vector<SourceSpec>& sources, const Survey& survey,
                          const Config& config, const std::vector<Pack>& packs);

}  // namespace trainrules
