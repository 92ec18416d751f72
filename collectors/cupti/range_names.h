#pragma once

#include <cstdint>
#include <string_view>

#include "model/sample.h"

namespace trainrules::cupti {

// What the name of an NVTX range says of it.
struct Meaning {
  enum class Role : uint8_t { kNone, kStep, kLoad };

  Role role = Role::kNone;
  int64_t step = kNoStep;  // Below kStepLimit.
};

inline constexpr int64_t kStepLimit = int64_t{1} << 53;

// `step_name`, if not empty, takes the place of the usual names of a step. It allocates nothing,
// as it runs for every range of the trainer's.
Meaning MeaningOf(std::string_view name, std::string_view step_name);

}  // namespace trainrules::cupti
