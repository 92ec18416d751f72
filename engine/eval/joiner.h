#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/eval/machine.h"
#include "engine/eval/step_waiter.h"
#include "engine/rule_spec.h"

namespace trainrules {

// Gives each row of a query the values from one of its joins: the latest, or those of its step.
class Joiner {
 public:
  // `joined_nodes` are the query's, of which this serves those of join number `index`.
  Joiner(const Program& program, const SeriesJoin& join, int index,
         const std::vector<NodeId>& joined_nodes);

  // Returns the member number under which the series' rows go to inbox(), if the join can use it.
  std::optional<uint32_t> Offer(const Series& series);
  // Call once for each member of the query itself, in order.
  void AddReader(const Series& series) { reader_slots_.push_back(SlotOf(series)); }
  std::vector<Row>& inbox() { return inbox_; }

  // Evaluates the inbox, and fills this join's columns of `table.joined`. A join on the step
  // can hold rows back, and adds those that it held before.
  void Fill(RowTable& table, bool at_end);
  const std::optional<StepWaiter>& waiter() const { return waiter_; }

 private:
  // The series that serves all readers with the same worker, device and so on.
  struct Slot {
    std::optional<uint32_t> member;
    std::vector<double> latest;
  };

  struct Member {
    size_t slot = 0;
    size_t rank = 0;  // Which choice it fits.
  };

  size_t SlotOf(const Series& series);
  void FillRow(RowTable& table, size_t row);

  const SeriesJoin& join_;
  size_t width_;
  std::vector<size_t> columns_;
  std::vector<NodeId> outputs_;
  std::vector<const double*> values_;  // The outputs' columns in the current block.
  bool is_read_;
  Machine machine_;
  std::optional<StepWaiter> waiter_;
  std::vector<Member> members_;
  std::vector<size_t> reader_slots_;
  std::map<std::string, size_t> slot_numbers_;
  std::vector<Slot> slots_;
  std::vector<Row> inbox_;
};

}  // namespace trainrules
