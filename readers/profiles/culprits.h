#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "readers/profiles/timeline.h"

namespace trainrules::profiles {

// Amounts by the number of a name.
using Tally = std::unordered_map<uint32_t, double>;

// Appends the largest few, each with its share of `whole`.
void NameCulprits(Culprit::Kind kind, const Tally& tally, const Dictionary& names, double whole,
                  std::vector<Culprit>& culprits);

}  // namespace trainrules::profiles
