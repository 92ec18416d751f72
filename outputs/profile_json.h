#pragma once

#include <string>
#include <string_view>

#include "model/profile_report.h"

namespace trainrules {

// Tables of costs have up to `top` rows. `other` is what to compare with, or null.
std::string ProfileAsJson(const ProfileReport& report, const ProfileReport* other, size_t top,
                          std::string_view version);

}  // namespace trainrules
