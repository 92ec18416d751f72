#pragma once

#include <set>
#include <string_view>

#include "readers/tfprof/capture.h"

// tfprof's own file, profile_N.
namespace trainrules::tfprof {

bool StartsLikeProfileProto(std::string_view head);

// Both throw ReadError or protozero's exceptions.
std::set<int64_t> StepsInProfileProto(std::string_view bytes);
Capture ParseProfileProto(std::string_view bytes);

}  // namespace trainrules::tfprof
