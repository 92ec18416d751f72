#pragma once

#include <cstdint>
#include <limits>

#include "model/series.h"
#include "model/tensor.h"
#include "model/unknown.h"

namespace trainrules {

inline constexpr int64_t kNoStep = std::numeric_limits<int64_t>::min();

// One point of one series. It owns nothing: the series lives as long as its run is being judged,
// and the tensor as long as the batch that the sample came in.
struct Sample {
  const Series* series = nullptr;
  int64_t step = kNoStep;
  double time = kUnknown;          // Unix seconds, as recorded.
  double value = kUnknown;         // Known for a scalar or a one-element tensor.
  const Tensor* tensor = nullptr;  // Null for a plain scalar.
};

inline double StatisticOf(const Sample& sample, Statistic statistic) {
  if (const auto stands_for = sample.series->stands_for) {
    if (statistic == *stands_for) return sample.value;
    // A non-finite statistic shows a non-finite tensor, but nothing else of it is known.
    const bool follows = statistic == Statistic::kFinite || statistic == Statistic::kHasNan;
    return follows ? StatisticOfScalar(statistic, sample.value) : kUnknown;
  }
  if (sample.tensor != nullptr) return (*sample.tensor)[statistic];
  return StatisticOfScalar(statistic, sample.value);
}

}  // namespace trainrules
