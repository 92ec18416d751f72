#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/dtype.h"
#include "model/elements.h"
#include "model/statistic.h"
#include "model/unknown.h"

namespace trainrules {

struct Provenance;

struct Bucket {
  double left = 0;
  double right = 0;
  double count = 0;
};

// What is known of one saved tensor, whether from its elements, a histogram or saved reductions.
// Its elements are never kept whole. Always owned by a shared_ptr.
class Tensor : public std::enable_shared_from_this<Tensor> {
 public:
  Tensor() { statistics_.fill(kUnknown); }

  double operator[](Statistic which) const { return statistics_[static_cast<size_t>(which)]; }
  double& operator[](Statistic which) { return statistics_[static_cast<size_t>(which)]; }

  // Fills the statistics that follow exactly from the known ones.
  void Derive();

  DType dtype = DType::kNone;
  std::optional<std::vector<int64_t>> shape;
  std::vector<Bucket> buckets;       // A histogram's non-empty buckets, in order.
  std::optional<int64_t> mode_step;  // The step counted within the mode, where recorded.
  std::shared_ptr<const Elements> elements;
  // Those of the tensor that a rule has joined with this one, on that rule's own copy.
  std::shared_ptr<const Elements> joined_elements;
  std::shared_ptr<const Provenance> provenance;  // Null unless a debugger recorded it.

 private:
  std::array<double, kStatisticCount> statistics_{};
};

}  // namespace trainrules
