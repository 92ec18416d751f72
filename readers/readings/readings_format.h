#pragma once

#include <memory>
#include <string_view>

#include "readers/format.h"

namespace trainrules {

// The logs that collectors write. Each line starts with this, and then the format's version.
inline constexpr std::string_view kReadingsStart = R"({"trainrules_readings":)";
inline constexpr int kReadingsVersion = 1;
inline constexpr std::string_view kReadingsFormat = "trainrules-readings";

std::unique_ptr<Format> MakeReadingsFormat();

}  // namespace trainrules
