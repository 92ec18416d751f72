#include "engine/eval/roster.h"

#include <algorithm>

namespace trainrules {
namespace {

bool AnyMatches(const std::vector<Selector>& selectors, const Series& series) {
  return std::ranges::any_of(selectors, [&](const Selector& one) { return one.Matches(series); });
}

}  // namespace

bool Roster::Offer(const Series& series, uint64_t sequence) {
  if (switched_off_by_ != nullptr) return false;
  if (AnyMatches(query_.unless_run_has, series)) {
    switched_off_by_ = &series;
    for (Member& member : members_) Retire(member, sequence);
    return false;
  }
  if (!query_.Selects(series)) return false;
  const Member added{AnyMatches(query_.prefer, series), series.mode == Mode::kEval};
  bool& has_preferred = has_preferred_.at(added.is_evaluation ? 1 : 0);
  if (has_preferred && !added.is_preferred) return false;
  if (added.is_preferred && !has_preferred) {
    has_preferred = true;
    for (Member& member : members_) {
      if (member.is_evaluation == added.is_evaluation) Retire(member, sequence);
    }
  }
  members_.push_back(added);
  return true;
}

void Roster::Retire(Member& member, uint64_t sequence) {
  member.retired_from = std::min(member.retired_from, sequence);
  any_retired_ = true;
}

void Roster::DropRetired(std::vector<Row>& rows) const {
  if (!any_retired_) return;
  std::erase_if(
      rows, [this](const Row& row) { return row.sequence >= members_[row.member].retired_from; });
}

}  // namespace trainrules
