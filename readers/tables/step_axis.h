#pragma once

#include <cstdint>
#include <map>

#include "model/sample.h"

namespace trainrules::tables {

// Mends step columns that go back although the job did not restart.
class StepAxis {
 public:
  struct Counters {
    int64_t step = kNoStep;
    double epoch = kUnknown;
    bool has_second_step = false;  // Such as `iter` beside `step`.
  };

  // The row's place in the run.
  int64_t Place(const Counters& row);
  // Whether the column has been seen to start again with an epoch.
  bool counts_within_epochs() const { return !epoch_starts_.empty(); }

 private:
  Counters previous_;
  int64_t first_step_ = kNoStep;
  int64_t latest_place_ = kNoStep;
  int64_t highest_place_ = kNoStep;
  double highest_epoch_ = kInfinity;
  std::map<double, int64_t> epoch_starts_;
};

}  // namespace trainrules::tables
