#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace trainrules::bench {

// Each times `rules profile` on a trace that it generates in `folder`, prints what it measured, and
// returns whether the target is met.
inline constexpr std::string_view kTraceCase = "trace";
bool MeasureBesideHta(const std::string& binary, const std::filesystem::path& folder);

inline constexpr std::string_view kLargeTraceCase = "large-trace";
bool MeasureLargeTrace(const std::string& binary, const std::filesystem::path& folder);

}  // namespace trainrules::bench
