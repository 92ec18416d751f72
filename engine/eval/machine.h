#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/eval/across.h"
#include "engine/eval/item_loop.h"
#include "engine/eval/memory.h"

namespace trainrules {

struct BaselineSeries;

// Evaluates a program on blocks of rows, one operation at a time over a whole block. That spreads
// the cost of interpreting it. What remembers sees every row; anything else is worked out only for
// blocks that need it, which on healthy data leaves out most of a condition. The results do not
// depend on where blocks end.
class Machine {
 public:
  // `outputs` are the nodes whose columns can be asked for, with all that they depend on.
  Machine(const Program& program, const std::vector<NodeId>& outputs);

  // Returns the series' member number.
  uint32_t AddMember(const Series& series);
  const std::vector<NodeId>& joined_nodes() const { return joined_nodes_; }
  std::vector<Scope> Scopes() const;

  // `joined` holds these rows' part of RowTable::joined. Both must outlive the use of columns.
  void Run(std::span<const Row> rows, const double* joined);
  // A node's values for the last block.
  const double* Column(NodeId node) {
    Step& step = steps_[slots_[node]];
    if (step.block < block_) Execute(step);
    return step.values;
  }

 private:
  struct Step {
    NodeId id = kNoNode;
    uint64_t block = 0;              // The last for which `values` were worked out.
    const double* values = nullptr;  // Its own register, or another's that holds the same.
    std::unique_ptr<Memory> memory;
    std::unique_ptr<Across> across;
    std::unique_ptr<ItemLoop> items;
    std::vector<double> facts;  // By member.
  };

  double* RegisterOf(NodeId node) { return &registers_[slots_[node] * capacity_]; }
  void Reserve(size_t rows);
  void Execute(Step& step);
  const double* Shortcut(const Node& node);
  void LoadField(const Node& node, double* output) const;

  const Program& program_;
  std::vector<Step> steps_;
  std::vector<NodeId> remembering_;
  std::vector<NodeId> joined_nodes_;
  std::vector<uint32_t> slots_;  // By node.
  std::vector<double> registers_;
  size_t capacity_ = 0;
  uint32_t members_ = 0;
  std::vector<const BaselineSeries*> counterparts_;  // By member. Null where there is none.

  uint64_t block_ = 0;
  std::span<const Row> rows_;
  const double* joined_ = nullptr;
};

}  // namespace trainrules
