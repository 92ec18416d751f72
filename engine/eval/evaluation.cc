#include "engine/eval/evaluation.h"

#include <algorithm>

namespace trainrules {

Evaluation::Evaluation(const Query& query, const std::vector<NodeId>& outputs, BlockSink sink)
    : is_thinned_(query.is_thinned),
      roster_(query),
      sink_(std::move(sink)),
      machine_(query.program, outputs) {
  for (const SeriesJoin& join : query.joins) {
    joiners_.emplace_back(query.program, join, static_cast<int>(joiners_.size()),
                          machine_.joined_nodes());
  }
  if (std::vector<Scope> scopes = machine_.Scopes(); !scopes.empty()) {
    gate_.emplace(std::move(scopes), machine_.joined_nodes().size());
  }
}

void Evaluation::Offer(const Series& series, uint64_t sequence,
                       std::vector<Destination>& destinations) {
  const bool is_thinned = is_thinned_ && series.kind == Kind::kScalar;
  for (Joiner& joiner : joiners_) {
    if (const auto member = joiner.Offer(series)) {
      destinations.push_back({&joiner.inbox(), *member, is_thinned});
    }
  }
  if (!roster_.Offer(series, sequence)) return;
  destinations.push_back({&arrived_.rows, machine_.AddMember(series), is_thinned,
                          gate_ ? &strides_.at(series.mode == Mode::kEval ? 1 : 0) : nullptr});
  ++member_count_;
  for (Joiner& joiner : joiners_) joiner.AddReader(series);
  if (gate_) gate_->AddMember(series);
}

void Evaluation::Advance(bool at_end) {
  if (arrived_.rows.empty() && joiners_.empty() && !at_end) return;
  roster_.DropRetired(arrived_.rows);
  arrived_.joined.resize(arrived_.rows.size() * machine_.joined_nodes().size());
  // The latest values are those from when a row arrived, not from when it has done waiting.
  for (const bool waits : {false, true}) {
    for (Joiner& joiner : joiners_) {
      if (joiner.waiter().has_value() == waits) joiner.Fill(arrived_, at_end);
    }
  }
  if (gate_) {
    gate_->Admit(arrived_, released_);
    if (at_end) gate_->ReleaseAll(released_);
  }
  Evaluate(gate_ ? released_ : arrived_);
  arrived_.Clear();
  released_.Clear();
}

uint64_t Evaluation::late_rows() const {
  uint64_t late = gate_ ? gate_->late_rows() : 0;
  for (const Joiner& joiner : joiners_) late += joiner.waiter() ? joiner.waiter()->late_rows() : 0;
  return late;
}

void Evaluation::ListHeld(std::vector<uint64_t>& sequences) const {
  if (gate_) gate_->ListHeld(sequences);
  for (const Joiner& joiner : joiners_) {
    if (joiner.waiter()) joiner.waiter()->ListHeld(sequences);
  }
}

void Evaluation::Evaluate(const RowTable& table) {
  constexpr size_t kBlockRows = 200;  // A block's rows and columns stay in the nearest caches.
  const std::span<const Row> rows = table.rows;
  for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    end = std::min(begin + kBlockRows, rows.size());
    while (gate_ && end < rows.size() && !rows[end].opens_step) ++end;
    const std::span<const Row> block = rows.subspan(begin, end - begin);
    machine_.Run(block, table.joined.data() + begin * machine_.joined_nodes().size());
    sink_(block, machine_);
  }
}

}  // namespace trainrules
