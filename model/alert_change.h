#pragma once

#include <cstdint>
#include <string_view>

#include "model/alert.h"

namespace trainrules {

// An alert began or ended.
struct AlertChange {
  enum class State : uint8_t { kFiring, kResolved };

  Alert alert;
  State state = State::kFiring;
  // False for a fault from before the job's latest restart, or one that is already over.
  bool may_act = false;
};

constexpr std::string_view NameOf(AlertChange::State state) {
  return state == AlertChange::State::kFiring ? "firing" : "resolved";
}

}  // namespace trainrules
