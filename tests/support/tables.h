#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trainrules::testing {

// Each sample that `rules dump` gives, as "name@step=value".
std::vector<std::string> PointsOf(const std::string& target, const std::string& name = "");
// The message of each problem that `rules run` reports.
std::vector<std::string> ProblemsOf(const std::string& target);
// Each series that `rules inspect` lists, as "name [label] worker mode: collections".
std::vector<std::string> SeriesOf(const std::string& target);
// With a byte order mark. The text must be ASCII.
std::string AsUtf16(std::string_view text);

}  // namespace trainrules::testing
