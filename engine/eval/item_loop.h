#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "engine/eval/memory.h"

namespace trainrules {

class Items;

// An aggregate across the items of each point. Its argument is evaluated with the items in the
// place of rows, and each item has a history of its own, as a series does.
class ItemLoop {
 public:
  // The values, by row, of a node that does not depend on an item.
  using OuterColumn = std::function<const double*(NodeId)>;

  ItemLoop(const Program& program, NodeId aggregate);

  bool remembers() const { return remembers_; }
  void Run(std::span<const Row> rows, const OuterColumn& outer, double* output);

 private:
  struct History {
    size_t items = 0;
    std::map<NodeId, std::unique_ptr<Memory>> memories;
  };

  void AddNode(NodeId id);
  void Execute(NodeId id, const Items& items, History& history);

  const Program& program_;
  const Node& node_;
  std::map<NodeId, std::vector<double>> columns_;  // In the order in which to evaluate them.
  std::vector<NodeId> fields_;
  bool remembers_ = false;
  std::vector<History> histories_;  // By member.
  std::vector<Row> item_rows_;
  std::vector<double> scratch_;
};

}  // namespace trainrules
