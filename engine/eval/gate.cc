#include "engine/eval/gate.h"

#include <algorithm>
#include <utility>

namespace trainrules {

void Gate::AddMember(const Series& series) {
  const uint32_t group = peers_.GroupOf(series);
  if (group == groups_.size()) groups_.emplace_back();
  groups_[group].members.push_back(static_cast<uint32_t>(members_.size()));
  members_.push_back({group});
}

void Gate::Admit(const RowTable& arrived, RowTable& released) {
  released_tensors_.clear();
  for (size_t i = 0; i < arrived.rows.size(); ++i) {
    AdmitRow(arrived.rows[i], arrived.joined.data() + i * width_, released);
  }
}

void Gate::AdmitRow(const Row& row, const double* joined, RowTable& released) {
  Member& member = members_[row.member];
  Group& group = groups_[member.group];
  if (row.rewinds && (row.restarts != group.restarts || member.position > group.released)) {
    while (!group.open.empty()) ReleaseOldest(group, row.decided, released);
    for (const uint32_t peer : group.members) members_[peer].position = kBeforeAll;
    group.released = kBeforeAll;
    group.restarts = row.restarts;
  }
  const int64_t step = row.sample.step;
  // Readings without steps pair up by their count, which one that starts later never catches up.
  if (step == kNoStep && IsKnown(row.sample.time) && group.released.first == kNoStep) {
    member.position = std::max(member.position, group.released);
  }
  member.position = {step, member.position.first == step ? member.position.second + 1 : 1};

  const bool late = member.position <= group.released;
  OpenStep* open = late ? nullptr : &StepAt(group, member.position);
  RowTable& table = late ? released : open->table;
  table.rows.push_back(row);
  for (size_t i = 0; i < width_; ++i) table.joined.push_back(joined[i]);
  if (late) {
    table.rows.back().late = true;
    table.rows.back().opens_step = true;
    // A point without a step has no peers among points with one, however early it comes.
    late_rows_ += step != kNoStep || group.released.first == kNoStep ? 1 : 0;
    return;
  }
  if (row.sample.tensor != nullptr) open->tensors.push_back(row.sample.tensor->shared_from_this());
  while (&group.open.front() != &group.open.back() &&
         (AllReached(group) || group.open.size() > kMostOpenSteps)) {
    ReleaseOldest(group, row.decided, released);
  }
}

Gate::OpenStep& Gate::StepAt(Group& group, Position position) {
  if (!group.open.empty() && group.open.back().position == position) return group.open.back();
  const auto place = std::ranges::lower_bound(group.open, position, {}, &OpenStep::position);
  if (place != group.open.end() && place->position == position) return *place;
  return *group.open.insert(place, OpenStep{position, std::exchange(spare_, {})});
}

bool Gate::AllReached(Group& group) {
  const Position oldest = group.open.front().position;
  for (; group.checked < group.members.size(); ++group.checked) {
    const Position position = members_[group.members[group.checked]].position;
    // Members are known here before their first row, and must not count until it comes.
    const bool awaited = position != kBeforeAll && position >= group.released;
    if (awaited && position < oldest) return false;
  }
  return true;
}

void Gate::ReleaseOldest(Group& group, uint64_t decided, RowTable& released) {
  OpenStep& step = group.open.front();
  for (Row& row : step.table.rows) row.decided = decided;
  step.table.rows.front().opens_step = true;
  released.rows.insert(released.rows.end(), step.table.rows.begin(), step.table.rows.end());
  released.joined.insert(released.joined.end(), step.table.joined.begin(), step.table.joined.end());
  std::ranges::move(step.tensors, std::back_inserter(released_tensors_));
  group.released = step.position;
  group.checked = 0;
  spare_ = std::move(step.table);
  spare_.Clear();
  group.open.pop_front();
}

void Gate::ReleaseAll(RowTable& released) {
  for (Group& group : groups_) {
    while (!group.open.empty()) ReleaseOldest(group, UINT64_MAX, released);
  }
}

void Gate::ListHeld(std::vector<uint64_t>& sequences) const {
  for (const Group& group : groups_) {
    for (const OpenStep& step : group.open) {
      for (const Row& row : step.table.rows) sequences.push_back(row.sequence);
    }
  }
}

}  // namespace trainrules
