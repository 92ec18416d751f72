#include "readers/kernels/moments.h"

#include <algorithm>
#include <cmath>

namespace trainrules {

Moments Moments::OfRepeated(double value, uint64_t count) {
  Moments moments;
  if (std::isnan(value)) {
    moments.nan_count = count;
  } else if (std::isinf(value)) {
    moments.inf_count = count;
  } else if (count > 0) {
    moments.finite_count = count;
    moments.zero_count = value == 0 ? count : 0;
    moments.min = moments.max = value;
    moments.mean = value;
    moments.abs_sum = std::abs(moments.mean) * static_cast<long double>(count);
  }
  return moments;
}

void Moments::Merge(const Moments& other) {
  nan_count += other.nan_count;
  inf_count += other.inf_count;
  if (other.finite_count == 0) return;

  // Chan's update for two groups' variances.
  const auto own = static_cast<long double>(finite_count);
  const auto added = static_cast<long double>(other.finite_count);
  const long double added_share = added / (own + added);
  const long double gap = other.mean - mean;
  mean += gap * added_share;
  squared_deviations += other.squared_deviations + gap * gap * own * added_share;

  finite_count += other.finite_count;
  zero_count += other.zero_count;
  abs_sum += other.abs_sum;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

void Moments::StoreIn(Tensor& tensor) const {
  using enum Statistic;
  tensor[kCount] = static_cast<double>(count());
  tensor[kNanCount] = static_cast<double>(nan_count);
  tensor[kInfCount] = static_cast<double>(inf_count);
  tensor[kZeroCount] = static_cast<double>(zero_count);
  if (finite_count > 0) {
    const auto n = static_cast<long double>(finite_count);
    tensor[kMin] = min;
    tensor[kMax] = max;
    tensor[kMean] = static_cast<double>(mean);
    tensor[kStd] = static_cast<double>(std::sqrt(squared_deviations / n));
    tensor[kL2] = static_cast<double>(std::sqrt(squared_deviations + n * mean * mean));
    tensor[kAbsMean] = static_cast<double>(abs_sum / n);
  }
  tensor.Derive();
}

}  // namespace trainrules
