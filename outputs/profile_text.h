#pragma once

#include <optional>
#include <string>

#include "model/profile_report.h"
#include "outputs/terminal.h"

namespace trainrules {

struct ProfileLayout {
  size_t top = 0;                 // Rows in each table.
  std::optional<CostTable> view;  // Shown in place of the usual sections.
};

std::string ProfileAsText(const ProfileReport& report, const ProfileLayout& layout,
                          const Terminal& terminal);
std::string ProfileDiffAsText(const ProfileReport& report, const ProfileReport& other,
                              const ProfileLayout& layout, const Terminal& terminal);

}  // namespace trainrules
