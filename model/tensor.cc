#include "model/tensor.h"

#include <algorithm>
#include <cmath>

namespace trainrules {

void Tensor::Derive() {
  using enum Statistic;
  Tensor& self = *this;
  // An unknown input makes the result NaN, so "finite" tests inputs and result at once.
  const auto fill = [&self](Statistic which, double value) {
    if (!IsKnown(self[which]) && IsFinite(value)) self[which] = value;
  };

  double finite_count = self[kFinite] == 1 ? self[kCount] : kUnknown;
  if (IsKnown(self[kNanCount]) && IsKnown(self[kInfCount])) {
    fill(kFinite, self[kNanCount] + self[kInfCount] == 0 ? 1 : 0);
    fill(kHasNan, self[kNanCount] > 0 ? 1 : 0);
    finite_count = self[kCount] - self[kNanCount] - self[kInfCount];
  }
  if (self[kFinite] == 1) fill(kHasNan, 0);
  if (IsKnown(self[kMin]) && IsKnown(self[kMax])) {
    fill(kAbsMax, std::max(std::abs(self[kMin]), std::abs(self[kMax])));
  }
  fill(kMean, self[kSum] / finite_count);
  fill(kSum, self[kMean] * finite_count);
  fill(kAbsMean, self[kL1] / finite_count);
  fill(kL1, self[kAbsMean] * finite_count);
  fill(kStd, std::sqrt(self[kVariance]));
  fill(kVariance, self[kStd] * self[kStd]);
  fill(kRms, self[kL2] / std::sqrt(finite_count));
  fill(kRms, std::hypot(self[kMean], self[kStd]));
  fill(kL2, self[kRms] * std::sqrt(finite_count));
  fill(kZeroShare, self[kZeroCount] / self[kCount]);
}

}  // namespace trainrules
