#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "engine/eval/row.h"
#include "model/tensor.h"

namespace trainrules {

// Holds rows until the series that they are joined with has reached their step, since a job can
// write the two in either order. Each slot is one such series and the rows that read it.
class StepWaiter {
 public:
  static constexpr size_t kMostSteps = 64;

  // Rows have `width` joined values, of which this fills `columns`. With `joins_items`, their
  // tensors get the other's elements too.
  StepWaiter(size_t width, std::vector<size_t> columns, bool joins_items)
      : width_(width), columns_(std::move(columns)), joins_items_(joins_items) {}

  // Call these two in the order of the run's samples.
  void Hold(size_t slot, const Row& row, const double* joined);
  void Supply(size_t slot, const Row& row, std::span<const double> values);
  // Replaces `table` by the rows that are ready. Their tensors live until the next call.
  void Collect(RowTable& table, bool at_end);

  void ListHeld(std::vector<uint64_t>& sequences) const;
  uint64_t late_rows() const { return late_rows_; }

 private:
  struct Held {
    Row row;
    std::vector<double> joined;
    std::shared_ptr<const Tensor> tensor;
  };
  struct Supplied {
    int64_t step = kNoStep;
    uint32_t restarts = 0;
    std::vector<double> values;
    std::shared_ptr<const Elements> elements;
  };
  struct Slot {
    std::deque<Held> held;
    size_t held_steps = 0;
    std::deque<Supplied> recent;
  };

  Slot& SlotAt(size_t slot);
  void ReleaseReady(Slot& slot, uint64_t decided);
  void ReleaseOldest(Slot& slot, uint64_t decided);

  size_t width_;
  std::vector<size_t> columns_;
  bool joins_items_;
  std::deque<Slot> slots_;
  RowTable ready_;
  std::vector<std::shared_ptr<const Tensor>> ready_tensors_;
  std::vector<std::shared_ptr<const Tensor>> collected_tensors_;
  uint64_t late_rows_ = 0;
};

}  // namespace trainrules
