#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "readers/tfprof/capture.h"

// tfprof's own file, profile_N.
namespace trainrules::tfprof {

bool StartsLikeProfileProto(std::string_view head);

// Both throw ReadError or protozero's exceptions.
// The steps are nothing if the bytes end before they would be listed.
std::optional<std::set<int64_t>> StepsInProfileProto(std::string_view bytes);
Capture ParseProfileProto(std::string_view bytes);

}  // namespace trainrules::tfprof
