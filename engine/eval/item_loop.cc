#include "engine/eval/item_loop.h"

#include "engine/eval/items.h"
#include "engine/eval/summaries.h"
#include "engine/language/operations.h"

namespace trainrules {

ItemLoop::ItemLoop(const Program& program, NodeId aggregate)
    : program_(program), node_(program[aggregate]) {
  AddNode(node_.args[0]);
}

void ItemLoop::AddNode(NodeId id) {
  if (id == kNoNode || !columns_.try_emplace(id).second || program_.ItemScopes(id) == 0) return;
  const Node& node = program_[id];
  if (node.op == Op::kItem) fields_.push_back(id);
  remembers_ = remembers_ || HasMemory(node.op);
  for (const NodeId arg : node.args) AddNode(arg);
}

void ItemLoop::Run(std::span<const Row> rows, const OuterColumn& outer, double* output) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    if (histories_.size() <= row.member) histories_.resize(row.member + 1);
    History& history = histories_[row.member];
    const Items items(program_, node_.scope, fields_, row.sample, history.items);
    output[i] = kUnknown;
    if (items.count() == 0 || (remembers_ && !items.keep_their_place())) {
      if (row.rewinds) history = {};
      continue;
    }
    if (items.count() != history.items) history = {items.count()};
    item_rows_.assign(remembers_ ? items.count() : 0, row);
    for (uint32_t item = 0; item < item_rows_.size(); ++item) item_rows_[item].member = item;
    for (auto& [id, column] : columns_) {
      if (program_.ItemScopes(id) == 0) {
        column.assign(items.count(), outer(id)[i]);
      } else {
        Execute(id, items, history);
      }
    }
    const std::vector<double>& values = columns_[node_.args[0]];
    output[i] = Summarise(node_, values, scratch_);
  }
}

void ItemLoop::Execute(NodeId id, const Items& items, History& history) {
  const Node& node = program_[id];
  std::vector<double>& column = columns_[id];
  column.resize(items.count());
  std::array<const double*, 3> args{};
  for (size_t i = 0; i < args.size() && node.args[i] != kNoNode; ++i) {
    args[i] = columns_[node.args[i]].data();
  }
  if (node.op == Op::kItem) {
    items.Load(node, column);
  } else if (IsElementwise(node.op)) {
    ApplyToColumns(node.op, args, column);
  } else {
    std::unique_ptr<Memory>& memory = history.memories[id];
    if (!memory) memory = MakeMemory(node);
    memory->Run(item_rows_, items.count(), args[0], column.data());
  }
}

}  // namespace trainrules
