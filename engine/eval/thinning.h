#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "model/sample.h"

namespace trainrules {

// Chooses the points of one scalar series that rules with `thin` see. A trend over a million points
// shows as well in a share of them, as long as no sudden change is left out.
class Thinning {
 public:
  // Call for every point.
  void Observe(const Sample& sample, bool rewinds) {
    constexpr double kJump = 1.5;
    constexpr double kWeight = 1.0 / 16;
    constexpr uint32_t kAfterJump = 64;
    ++points_;
    // With the usual value's sign taken out, a change of sign is a jump too.
    const double size = usual_ < 0 ? -sample.value : sample.value;
    const bool is_steady =
        size <= kJump * std::abs(usual_) && kJump * size >= std::abs(usual_) && !rewinds;
    left_in_full_ = is_steady ? left_in_full_ - (left_in_full_ > 0 ? 1 : 0) : kAfterJump;
    if (IsFinite(sample.value)) {
      usual_ = points_ == 1 || sample.value == 0 ? sample.value
                                                 : usual_ + kWeight * (sample.value - usual_);
    }
    // By the step, so that series keep the same steps, and mixed, so that no cadence is favoured.
    uint64_t mixed = (sample.step == kNoStep ? points_ : static_cast<uint64_t>(sample.step)) *
                     0x9E37'79B9'7F4A'7C15ULL;
    mixed = (mixed ^ (mixed >> 32)) * 0xBF58'476D'1CE4'E5B9ULL;
    lot_ = static_cast<uint32_t>(mixed >> 40);
  }

  // One point in this many is kept: all of the first 2,000, and in the end one in 64.
  uint32_t stride() const {
    return static_cast<uint32_t>(std::bit_floor(std::clamp<uint64_t>(points_ / 1000, 1, 64)));
  }
  bool IsDrawn(uint32_t stride) const { return (lot_ & (stride - 1)) == 0; }
  bool is_near_jump() const { return left_in_full_ > 0; }

 private:
  uint64_t points_ = 0;
  double usual_ = 0;
  uint32_t left_in_full_ = 0;
  uint32_t lot_ = 0;
};

}  // namespace trainrules
