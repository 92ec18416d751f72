#pragma once

#include <string>
#include <vector>

namespace trainrules::testing {

// Holds `rules dump` of a folder in tests/fixtures against the statistics that NumPy gave, in the
// text file of the same name. Returns each difference in words.
std::vector<std::string> DifferencesFromNumpy(const std::string& fixture);

}  // namespace trainrules::testing
