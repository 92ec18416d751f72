#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "engine/eval/gate.h"
#include "engine/eval/joiner.h"
#include "engine/eval/roster.h"
#include "engine/rule.h"

namespace trainrules {

// Where the rows of one series go for one use of it.
struct Destination {
  std::vector<Row>* inbox = nullptr;
  uint32_t member = 0;
  bool is_thinned = false;
  // Set where series are compared at one step, and so must all keep the same steps.
  uint32_t* shared_stride = nullptr;
};

// One query at work on one run: rows arrive, take their joined values, wait for their peers if
// the query looks across series, and are evaluated.
class Evaluation {
 public:
  // Called with each evaluated block, while the machine's columns hold its results.
  using BlockSink = std::function<void(std::span<const Row>, Machine&)>;

  Evaluation(const Query& query, const std::vector<NodeId>& outputs, BlockSink sink);
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;

  // Appends where the rows of a new series, the first of which has `sequence`, should go.
  void Offer(const Series& series, uint64_t sequence, std::vector<Destination>& destinations);
  // Evaluates what has arrived. With `at_end`, nothing waits any longer.
  void Advance(bool at_end);

  size_t member_count() const { return member_count_; }
  size_t arrived_rows() const { return arrived_.rows.size(); }
  const Series* switched_off_by() const { return roster_.switched_off_by(); }
  bool IsRetired(uint32_t member) const { return roster_.IsRetired(member); }
  uint64_t late_rows() const;
  void ListHeld(std::vector<uint64_t>& sequences) const;

 private:
  void Evaluate(const RowTable& table);

  bool is_thinned_;
  std::array<uint32_t, 2> strides_ = {1, 1};  // In training, and in evaluation.
  Roster roster_;
  BlockSink sink_;
  Machine machine_;
  std::deque<Joiner> joiners_;
  std::optional<Gate> gate_;
  size_t member_count_ = 0;
  RowTable arrived_;
  RowTable released_;
};

}  // namespace trainrules
