#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "model/sample.h"

namespace trainrules {

// Where a stretch of a series began, and how many points it has had.
struct Stretch {
  uint64_t points = 0;
  int64_t step = kNoStep;
  double time = kUnknown;

  void Extend(const Sample& sample) {
    if (points++ != 0) return;
    step = sample.step;
    time = sample.time;
  }
};

// A length of history: "100", "200 steps", "30s", "10m or 600".
struct Span {
  enum class Unit : uint8_t { kPoints, kSteps, kSeconds };

  Unit unit = Unit::kPoints;
  double amount = 1;
  double fallback_points = 0;  // For data that lacks the unit. 0 means that there is none.

  // The span as it applies to this sample. An amount of 0 points means that it cannot.
  Span For(const Sample& sample) const {
    const bool lacks_unit = (unit == Unit::kSteps && sample.step == kNoStep) ||
                            (unit == Unit::kSeconds && !IsKnown(sample.time));
    return lacks_unit ? Span{Unit::kPoints, fallback_points} : *this;
  }

  bool IsCoveredBy(const Stretch& stretch, const Sample& now) const {
    const Span span = For(now);
    if (span.unit == Unit::kSteps) {
      return static_cast<double>(now.step) - static_cast<double>(stretch.step) >= span.amount;
    }
    if (span.unit == Unit::kSeconds) return now.time - stretch.time >= span.amount;
    return span.amount > 0 && static_cast<double>(stretch.points) >= span.amount;
  }

  friend auto operator<=>(const Span&, const Span&) = default;
};

std::string Describe(const Span& span);

}  // namespace trainrules
