#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "engine/eval/machine.h"

namespace trainrules {

// Holds the rows of a query across series until their step is complete.
//
// A step is complete when one peer has gone past it and every other has reached it. A peer that
// falls kMostOpenSteps behind is no longer waited for until it catches up, and its rows for steps
// already released are marked late.
class Gate {
 public:
  static constexpr size_t kMostOpenSteps = 64;

  // Each row has `width` joined values.
  Gate(std::vector<Scope> scopes, size_t width) : peers_(std::move(scopes)), width_(width) {}

  void AddMember(const Series& series);
  // Takes rows in order of arrival, and appends complete steps to `released`. The tensors of
  // released rows stay alive until the next call.
  void Admit(const RowTable& arrived, RowTable& released);
  void ReleaseAll(RowTable& released);

  void ListHeld(std::vector<uint64_t>& sequences) const;
  uint64_t late_rows() const { return late_rows_; }

 private:
  // A step, and how often the series has repeated it. Series without steps pair up by the repeat.
  using Position = std::pair<int64_t, uint64_t>;
  static constexpr Position kBeforeAll = {kNoStep, 0};

  struct OpenStep {
    Position position;
    RowTable table;
    std::vector<std::shared_ptr<const Tensor>> tensors;
  };

  struct Member {
    uint32_t group = 0;
    Position position = kBeforeAll;
  };

  struct Group {
    std::vector<uint32_t> members;
    std::deque<OpenStep> open;
    Position released = kBeforeAll;
    size_t checked = 0;  // Members before this one do not hold up the oldest open step.
    uint32_t restarts = 0;
  };

  void AdmitRow(const Row& row, const double* joined, RowTable& released);
  OpenStep& StepAt(Group& group, Position position);
  bool AllReached(Group& group);
  void ReleaseOldest(Group& group, uint64_t decided, RowTable& released);

  PeerGroups peers_;
  size_t width_;
  std::vector<Member> members_;
  std::vector<Group> groups_;
  RowTable spare_;  // Saves allocating for each step.
  std::vector<std::shared_ptr<const Tensor>> released_tensors_;
  uint64_t late_rows_ = 0;
};

}  // namespace trainrules
