#pragma once

#include <cstdint>

#include "model/tensor.h"

namespace trainrules {

// A summary of some elements that merges with others without loss of accuracy. Sums are long
// double for its range: squares of float64 values do not fit in float64.
struct Moments {
  uint64_t finite_count = 0;
  uint64_t nan_count = 0;
  uint64_t inf_count = 0;
  uint64_t zero_count = 0;
  double min = kInfinity;
  double max = -kInfinity;
  long double mean = 0;
  long double squared_deviations = 0;  // From the mean.
  long double abs_sum = 0;

  static Moments OfRepeated(double value, uint64_t count);

  uint64_t count() const { return finite_count + nan_count + inf_count; }
  void Merge(const Moments& other);
  // Sets every statistic of `tensor` that these elements have.
  void StoreIn(Tensor& tensor) const;
};

}  // namespace trainrules
