#pragma once

#include <algorithm>
#include <queue>
#include <vector>

#include "model/sample.h"

namespace trainrules {

// Memory for batches is shared out among a run's streams.
inline uint64_t BudgetPerStream(size_t streams) {
  return std::clamp<uint64_t>((8 << 20) / streams, 4 << 10, 512 << 10);
}

// Says whose sample comes next: by recorded time, or by step where there is none.
class MergeOrder {
 public:
  bool empty() const { return timed_.empty() && untimed_.empty(); }

  // `head` is the stream's next sample.
  void Push(const Sample& head, size_t stream) {
    if (IsFinite(head.time)) {
      timed_.emplace(head.time, stream, head.step);
    } else {
      untimed_.emplace(head.step, stream);
    }
  }

  size_t Top() const { return IsByStep() ? untimed_.top().second : std::get<1>(timed_.top()); }
  size_t Pop() {
    const size_t stream = Top();
    IsByStep() ? untimed_.pop() : timed_.pop();
    return stream;
  }

 private:
  template <typename Entry>
  using Queue = std::priority_queue<Entry, std::vector<Entry>, std::greater<>>;

  bool IsByStep() const {
    return timed_.empty() ||
           (!untimed_.empty() && untimed_.top().first < std::get<2>(timed_.top()));
  }

  Queue<std::tuple<double, size_t, int64_t>> timed_;
  Queue<std::pair<int64_t, size_t>> untimed_;
};

}  // namespace trainrules
