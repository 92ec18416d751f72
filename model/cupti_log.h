#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "model/profile.h"

// What the CUPTI library and the reader of its logs agree on. docs/cupti.md describes the lines.
namespace trainrules::cupti {

inline constexpr std::string_view kLogFormat = "trainrules-cupti";
inline constexpr int kLogVersion = 1;

inline constexpr size_t kMostNames = 20'000;

inline constexpr std::array<std::pair<Culprit::Kind, std::string_view>, 3> kCulpritKeys = {{
    {Culprit::Kind::kKernel, "top_kernels"},
    {Culprit::Kind::kCollective, "top_collectives"},
    {Culprit::Kind::kShortKernel, "top_short_kernels"},
}};

}  // namespace trainrules::cupti
