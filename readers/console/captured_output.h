#pragma once

#include <string_view>

// A job's output as `rules exec` saves it: a console log with a line that gives the time, in Unix
// seconds, before the lines that were printed then.
namespace trainrules::console {

inline constexpr std::string_view kCapturedStart = "#trainrules output ";
inline constexpr std::string_view kCapturedHeader = "#trainrules output 1\n";
inline constexpr std::string_view kTimeMark = "#trainrules time ";

}  // namespace trainrules::console
