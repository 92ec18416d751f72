#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trainrules::testing {

// One gzip member.
std::string Gzipped(std::string_view bytes);

// ASCII text as PowerShell saves it: UTF-16 with a byte-order mark, and CRLF.
std::string AsPowerShellSaves(std::string_view text);

// The messages of the problems that `rules run` finds in a file.
std::vector<std::string> ProblemsIn(const std::string& path);

// Whether the file gives the same samples, alerts and problems when it arrives in small pieces.
bool ReadsTheSameInAnySplit(const std::string& path);

}  // namespace trainrules::testing
