#include "engine/eval/joiner.h"

#include <algorithm>

namespace trainrules {
namespace {

constexpr size_t kBlockRows = 256;

std::vector<size_t> ColumnsOf(const Program& program, int index, const std::vector<NodeId>& nodes) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < nodes.size(); ++column) {
    if (program[nodes[column]].index == index) columns.push_back(column);
  }
  return columns;
}

std::vector<NodeId> OutputsOf(const Program& program, const std::vector<size_t>& columns,
                              const std::vector<NodeId>& nodes) {
  std::vector<NodeId> outputs;
  outputs.reserve(columns.size());
  for (const size_t column : columns) outputs.push_back(program[nodes[column]].args[0]);
  return outputs;
}

}  // namespace

Joiner::Joiner(const Program& program, const SeriesJoin& join, int index,
               const std::vector<NodeId>& joined_nodes)
    : join_(join),
      width_(joined_nodes.size()),
      columns_(ColumnsOf(program, index, joined_nodes)),
      outputs_(OutputsOf(program, columns_, joined_nodes)),
      values_(outputs_.size()),
      is_read_(!columns_.empty() || program.item_join() == index),
      machine_(program, outputs_) {
  if (is_read_ && join.same_step) waiter_.emplace(width_, columns_, program.item_join() == index);
}

std::optional<uint32_t> Joiner::Offer(const Series& series) {
  for (size_t rank = 0; rank < join_.choices.size() && is_read_; ++rank) {
    if (!join_.choices[rank].Matches(series)) continue;
    members_.push_back({SlotOf(series), rank});
    return machine_.AddMember(series);
  }
  return std::nullopt;
}

size_t Joiner::SlotOf(const Series& series) {
  std::string key;
  for (const Attribute attribute : join_.same) key += AttributeOf(series, attribute) + '\0';
  const auto [entry, is_new] = slot_numbers_.try_emplace(key, slots_.size());
  if (is_new) slots_.push_back({std::nullopt, std::vector(columns_.size(), kUnknown)});
  return entry->second;
}

void Joiner::FillRow(RowTable& table, size_t row) {
  const size_t slot = reader_slots_[table.rows[row].member];
  double* const joined = table.joined.data() + row * width_;
  if (waiter_) {
    waiter_->Hold(slot, table.rows[row], joined);
    return;
  }
  for (size_t i = 0; i < columns_.size(); ++i) joined[columns_[i]] = slots_[slot].latest[i];
}

[[gnu::flatten]] void Joiner::Fill(RowTable& table, bool at_end) {
  if (!is_read_) return;
  size_t filled = 0;
  for (size_t begin = 0; begin < inbox_.size(); begin += kBlockRows) {
    const auto block =
        std::span(inbox_).subspan(begin, std::min(kBlockRows, inbox_.size() - begin));
    machine_.Run(block, nullptr);
    for (size_t i = 0; i < outputs_.size(); ++i) values_[i] = machine_.Column(outputs_[i]);
    for (size_t row = 0; row < block.size(); ++row) {
      while (filled < table.rows.size() && table.rows[filled].decided < block[row].sequence) {
        FillRow(table, filled++);
      }
      const uint32_t member = block[row].member;
      Slot& slot = slots_[members_[member].slot];
      if (!slot.member || members_[member].rank < members_[*slot.member].rank) slot.member = member;
      if (slot.member != member) continue;
      for (size_t i = 0; i < outputs_.size(); ++i) slot.latest[i] = values_[i][row];
      if (waiter_) waiter_->Supply(members_[member].slot, block[row], slot.latest);
    }
  }
  while (filled < table.rows.size()) FillRow(table, filled++);
  inbox_.clear();
  if (waiter_) waiter_->Collect(table, at_end);
}

}  // namespace trainrules
