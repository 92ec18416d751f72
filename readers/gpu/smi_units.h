#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trainrules::smi {

// The header that the rows of `--format=csv,noheader` most likely had, going by their units. A
// column that could be one of several fields is named for its place: "column 6". Nothing if the
// lines are not such rows.
std::optional<std::vector<std::string>> GuessHeader(std::span<const std::string_view> lines);

}  // namespace trainrules::smi
