#include "engine/eval/step_waiter.h"

#include <algorithm>
#include <utility>

namespace trainrules {

StepWaiter::Slot& StepWaiter::SlotAt(size_t slot) {
  if (slots_.size() <= slot) slots_.resize(slot + 1);
  return slots_[slot];
}

void StepWaiter::Hold(size_t slot_number, const Row& row, const double* joined) {
  Slot& slot = SlotAt(slot_number);
  if (row.rewinds) {
    while (!slot.held.empty() && slot.held.front().row.restarts < row.restarts) {
      ReleaseOldest(slot, row.decided);
    }
    std::erase_if(slot.recent, [&](const Supplied& old) { return old.restarts < row.restarts; });
  }
  if (slot.held.empty() || slot.held.back().row.sample.step != row.sample.step) ++slot.held_steps;
  const Tensor* tensor = row.sample.tensor;
  slot.held.push_back(
      {row, {joined, joined + width_}, tensor != nullptr ? tensor->shared_from_this() : nullptr});
  ReleaseReady(slot, row.decided);
  // A series that has not appeared may never do so, and is given only this step.
  while (slot.held_steps > (slot.recent.empty() ? 1 : kMostSteps)) {
    late_rows_ += slot.recent.empty() ? 0 : 1;
    ReleaseOldest(slot, row.decided);
  }
}

void StepWaiter::Supply(size_t slot_number, const Row& row, std::span<const double> values) {
  Slot& slot = SlotAt(slot_number);
  while (!slot.recent.empty() && slot.recent.back().step >= row.sample.step) slot.recent.pop_back();
  if (slot.recent.size() == kMostSteps) slot.recent.pop_front();
  const Tensor* tensor = row.sample.tensor;
  slot.recent.push_back({row.sample.step,
                         row.restarts,
                         {values.begin(), values.end()},
                         tensor != nullptr ? tensor->elements : nullptr});
  ReleaseReady(slot, row.decided);
}

void StepWaiter::ReleaseReady(Slot& slot, uint64_t decided) {
  while (!slot.held.empty() && !slot.recent.empty() &&
         slot.held.front().row.sample.step <= slot.recent.back().step) {
    if (slot.recent.size() == kMostSteps &&
        slot.held.front().row.sample.step < slot.recent.front().step) {
      ++late_rows_;
    }
    ReleaseOldest(slot, decided);
  }
}

void StepWaiter::ReleaseOldest(Slot& slot, uint64_t decided) {
  Held held = std::move(slot.held.front());
  slot.held.pop_front();
  const int64_t step = held.row.sample.step;
  if (slot.held.empty() || slot.held.front().row.sample.step != step) --slot.held_steps;

  const auto found = std::ranges::lower_bound(slot.recent, step, {}, &Supplied::step);
  const Supplied* partner = found != slot.recent.end() && found->step == step ? &*found : nullptr;
  for (size_t i = 0; i < columns_.size(); ++i) {
    held.joined[columns_[i]] = partner != nullptr ? partner->values[i] : kUnknown;
  }
  if (held.tensor && partner != nullptr && partner->elements && joins_items_) {
    auto copy = std::make_shared<Tensor>(*held.tensor);
    copy->joined_elements = partner->elements;
    held.tensor = std::move(copy);
  }
  held.row.sample.tensor = held.tensor.get();
  held.row.decided = decided;
  ready_.rows.push_back(held.row);
  ready_.joined.insert(ready_.joined.end(), held.joined.begin(), held.joined.end());
  if (held.tensor) ready_tensors_.push_back(std::move(held.tensor));
}

void StepWaiter::Collect(RowTable& table, bool at_end) {
  if (at_end) {
    for (Slot& slot : slots_) {
      while (!slot.held.empty()) ReleaseOldest(slot, UINT64_MAX);
    }
  }
  std::swap(table, ready_);
  ready_.Clear();
  collected_tensors_ = std::exchange(ready_tensors_, {});
}

void StepWaiter::ListHeld(std::vector<uint64_t>& sequences) const {
  for (const Slot& slot : slots_) {
    for (const Held& held : slot.held) sequences.push_back(held.row.sequence);
  }
}

}  // namespace trainrules
