#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/sample.h"

namespace trainrules {

// Something in the input that was not read, or not as it should be.
struct Problem {
  enum class Kind : uint8_t {
    kNote,    // Nothing that was finished is lost: a last record still being written.
    kDamage,  // Data is lost, so the run cannot be called healthy.
  };

  Kind kind = Kind::kNote;
  std::string path;
  std::optional<uint64_t> offset;
  std::string message;
  int64_t step = kNoStep;  // The last step read before it.
};

}  // namespace trainrules
