#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "collectors/cupti/settings.h"
#include "model/unknown.h"

namespace trainrules::cupti {

// When to trace, and when to rest. Times are in seconds.
class DutyCycle {
 public:
  explicit DutyCycle(const Settings& settings)
      : window_(settings.window_seconds), duty_(settings.duty) {}

  double tick() const { return std::min(0.1, window_ / 10); }
  double slice() const { return std::min(1.0, window_ / 2); }
  double heartbeat() const { return std::min(2.0, window_); }
  double warm_up() const { return 5 * window_; }
  // How often a window that does not end is summed up.
  double summary() const { return 5 * window_; }

  bool IsOverWithoutSteps(double traced) const { return duty_ < 1 && traced >= window_; }

  // `step_ends` counts those in this window. `step_seconds` is unknown before the second of all.
  bool IsOverWithSteps(double traced, size_t step_ends, double step_seconds) const {
    constexpr size_t kFewest = 4;  // They enclose three steps.
    constexpr size_t kMost = 50;   // More would tell little more, and fill the disk.
    if (duty_ == 1) return false;
    // Steps stop coming during an evaluation.
    const double patience = IsKnown(step_seconds) ? (kFewest + 1) * step_seconds : 30 * window_;
    return step_ends > kMost || (traced >= window_ && (step_ends >= kFewest || traced >= patience));
  }

  // Windows start at round Unix times, so that all ranks trace the same steps. After a long window
  // the rest is longer by a power of two, which keeps them together.
  double NextStart(double unix_time, double traced) const {
    double period = window_ / duty_;
    while (traced > 1.5 * duty_ * period) period *= 2;
    return (std::floor(unix_time / period) + 1) * period;
  }

 private:
  double window_;
  double duty_;
};

}  // namespace trainrules::cupti
