#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/language/program.h"

// Summaries of finite numbers that can be joined, and so kept over a sliding window without
// subtraction, which would leave the trace of a huge value long after it had gone.
namespace trainrules {

struct Total {
  double count = 0;
  double sum = 0;

  static Total Of(double value) { return {1, value}; }
  Total Join(const Total& other) const { return {count + other.count, sum + other.sum}; }
  double Result(Aggregate aggregate) const {
    if (aggregate == Aggregate::kCount) return count;
    if (count == 0) return kUnknown;
    return aggregate == Aggregate::kSum ? sum : sum / count;
  }
};

struct Extremes {
  double min = kInfinity;
  double max = -kInfinity;

  static Extremes Of(double value) { return {value, value}; }
  Extremes Join(const Extremes& other) const {
    return {std::min(min, other.min), std::max(max, other.max)};
  }
  double Result(Aggregate aggregate) const {
    if (min > max) return kUnknown;
    return aggregate == Aggregate::kMin ? min : max;
  }
};

struct Spread {
  double count = 0;
  double mean = 0;
  double squared_deviations = 0;

  static Spread Of(double value) { return {1, value, 0}; }
  Spread Join(const Spread& other) const {
    if (count == 0 || other.count == 0) return count == 0 ? other : *this;
    const double share = other.count / (count + other.count);
    const double gap = other.mean - mean;
    return {count + other.count, mean + gap * share,
            squared_deviations + other.squared_deviations + gap * gap * count * share};
  }
  double Result(Aggregate /*aggregate*/) const {
    return count == 0 ? kUnknown : std::sqrt(squared_deviations / count);
  }
};

// Calls `use` with an empty summary of the type that gives `aggregate`, which must have one.
template <typename Use>
auto WithSummary(Aggregate aggregate, const Use& use) {
  if (aggregate == Aggregate::kStd) return use(Spread());
  if (aggregate == Aggregate::kMin || aggregate == Aggregate::kMax) return use(Extremes());
  return use(Total());
}

constexpr bool NeedsOrder(Aggregate aggregate) {
  return aggregate >= Aggregate::kQuantile && aggregate <= Aggregate::kDistinct;
}

// A quantile, interpolated as NumPy does, the median absolute deviation, or the distinct values.
double OrderStatistic(const Node& node, std::span<const double> sorted);

// The node's aggregate of the finite `values`. `scratch` saves allocating.
double Summarise(const Node& node, std::span<const double> values, std::vector<double>& scratch);

}  // namespace trainrules
