#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/eval/across.h"
#include "engine/eval/item_loop.h"
#include "engine/eval/memory.h"

namespace trainrules {

// Evaluates a program on blocks of rows, one operation at a time over a whole block. That spreads
// the cost of interpreting it. The results do not depend on where blocks end.
class Machine {
 public:
  // `eager` nodes are evaluated for every row, `lazy` ones only for blocks that ask.
  Machine(const Program& program, const std::vector<NodeId>& eager,
          const std::vector<NodeId>& lazy);

  // Returns the series' member number.
  uint32_t AddMember(const Series& series);
  const std::vector<NodeId>& joined_nodes() const { return joined_nodes_; }
  std::vector<Scope> Scopes() const;

  // `joined` holds these rows' part of RowTable::joined.
  void Run(std::span<const Row> rows, const double* joined);
  void RunLazy();
  // A node's values for the last block.
  const double* Column(NodeId node) const { return &registers_[slots_[node] * capacity_]; }

 private:
  struct Step {
    NodeId id = kNoNode;
    std::unique_ptr<Memory> memory;
    std::unique_ptr<Across> across;
    std::unique_ptr<ItemLoop> items;
    std::vector<double> facts;  // By member.
  };

  void Reserve(size_t rows);
  void Execute(Step& step);
  void LoadField(const Node& node, double* output) const;

  const Program& program_;
  std::vector<Step> eager_;
  std::vector<Step> lazy_;
  std::vector<NodeId> constants_;
  std::vector<NodeId> joined_nodes_;
  std::vector<size_t> slots_;  // By node.
  size_t slot_count_ = 0;
  std::vector<double> registers_;
  size_t capacity_ = 0;
  uint32_t members_ = 0;
  std::span<const Row> rows_;
  const double* joined_ = nullptr;
  bool lazy_done_ = false;
};

}  // namespace trainrules
