#include "readers/tables/step_axis.h"

#include <algorithm>
#include <iterator>

namespace trainrules::tables {

int64_t StepAxis::Place(const Counters& row) {
  // MMEngine's validation rows have the epoch in `step`, and no other counter.
  if (previous_.has_second_step && !row.has_second_step && !IsKnown(row.epoch) &&
      static_cast<double>(row.step) == previous_.epoch) {
    return latest_place_;
  }
  if (first_step_ == kNoStep) first_step_ = row.step;
  if (IsFinite(row.epoch)) {
    if (row.epoch > highest_epoch_ && row.step <= first_step_ && row.step < previous_.step) {
      epoch_starts_[row.epoch] = highest_place_ + (row.step == 0 ? 1 : 0);
    }
    highest_epoch_ = IsFinite(highest_epoch_) ? std::max(highest_epoch_, row.epoch) : row.epoch;
  }
  const double epoch = IsFinite(row.epoch) ? row.epoch : highest_epoch_;
  const auto later = epoch_starts_.upper_bound(epoch);
  const int64_t start = later == epoch_starts_.begin() ? 0 : std::prev(later)->second;
  if (__builtin_add_overflow(start, row.step, &latest_place_)) latest_place_ = row.step;
  highest_place_ = std::max(highest_place_, latest_place_);
  previous_ = row;
  return latest_place_;
}

}  // namespace trainrules::tables
