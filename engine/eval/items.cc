#include "engine/eval/items.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace trainrules {
namespace {

bool IsOfJoined(ItemField field) {
  return field == ItemField::kJoinedElement || field >= ItemField::kJoinedClass;
}

std::vector<double> CountEach(std::span<const int32_t> examples, size_t classes) {
  std::vector<double> counts(classes);
  for (const int32_t example : examples) {
    if (example != Elements::kNoClass) ++counts[static_cast<size_t>(example)];
  }
  return counts;
}

}  // namespace

Items::Items(const Program& program, Scope scope, std::span<const NodeId> fields,
             const Sample& sample, size_t earlier)
    : program_(program), scope_(scope) {
  if (sample.tensor == nullptr) return;
  own_ = sample.tensor->elements.get();
  joined_ = sample.tensor->joined_elements.get();
  const bool needs_joined = std::ranges::any_of(
      fields, [&](NodeId id) { return IsOfJoined(static_cast<ItemField>(program[id].index)); });
  if (own_ == nullptr) {
    if (scope == Scope::kElements && !needs_joined) buckets_ = sample.tensor->buckets;
    count_ = buckets_.empty() ? 0 : Elements::kSampleSize;
  } else if (needs_joined && joined_ == nullptr) {
    return;
  } else if (scope == Scope::kElements) {
    if (!needs_joined || joined_->sample.size() == own_->sample.size())
      count_ = own_->sample.size();
  } else if (scope == Scope::kUnits) {
    const size_t units = UnitValues(program[fields.front()]).size();
    const auto agrees = [&](NodeId id) { return UnitValues(program[id]).size() == units; };
    if (std::ranges::all_of(fields, agrees)) count_ = units;
  } else {
    CountClasses(needs_joined, earlier);
  }
}

void Items::CountClasses(bool needs_joined, size_t earlier) {
  constexpr size_t kFewest = 16;
  if (own_->classes.empty() || (needs_joined && joined_->classes.size() != own_->classes.size())) {
    return;
  }
  int32_t highest = std::ranges::max(own_->classes);
  if (needs_joined) highest = std::max(highest, std::ranges::max(joined_->classes));
  // History starts afresh when the items change, so they grow in few, large steps.
  classes_ = std::max(kFewest, std::bit_ceil(static_cast<size_t>(int64_t{highest} + 1)));
  if (scope_ == Scope::kClasses) {
    count_ = classes_ = std::max(classes_, earlier);
    return;
  }
  classes_ = std::max(classes_, static_cast<size_t>(std::sqrt(static_cast<double>(earlier))));
  if (classes_ <= kMostClassesInPairs) count_ = classes_ * classes_;
}

std::span<const double> Items::UnitValues(const Node& field) const {
  for (const auto& [measure, values] : own_->units) {
    if (measure == program_.unit_measure(field)) return values;
  }
  return {};
}

void Items::Load(const Node& field, std::span<double> values) const {
  const auto which = static_cast<ItemField>(field.index);
  if (!buckets_.empty()) {
    LoadFromBuckets(which, values);
  } else if (scope_ == Scope::kElements) {
    std::ranges::copy((IsOfJoined(which) ? joined_ : own_)->sample, values.begin());
  } else if (scope_ == Scope::kUnits) {
    std::ranges::copy(UnitValues(field), values.begin());
  } else {
    LoadClasses(which, values);
  }
}

// Stand-ins at evenly spaced ranks, spread evenly within each bucket.
void Items::LoadFromBuckets(ItemField field, std::span<double> values) const {
  double total = 0;
  for (const Bucket& bucket : buckets_) total += bucket.count;
  auto bucket = buckets_.begin();
  double below = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double rank = (static_cast<double>(i) + 0.5) * total / static_cast<double>(values.size());
    while (bucket + 1 != buckets_.end() && below + bucket->count < rank) below += bucket++->count;
    values[i] = field == ItemField::kElementLow ? bucket->left : bucket->right;
    if (field == ItemField::kElement) {
      values[i] = bucket->left + (bucket->right - bucket->left) * (rank - below) / bucket->count;
    }
  }
}

// Across classes, an item is the pair of a class with itself.
void Items::LoadClasses(ItemField field, std::span<double> values) const {
  const bool in_pairs = scope_ == Scope::kPairs;
  if (field == ItemField::kPairCount) {
    std::ranges::fill(values, 0);
    for (size_t i = 0; i < own_->classes.size(); ++i) {
      const int32_t own = own_->classes[i];
      const int32_t other = joined_->classes[i];
      if (own == Elements::kNoClass || other == Elements::kNoClass) continue;
      if (in_pairs || own == other) ++values[in_pairs ? own * classes_ + other : own];
    }
    return;
  }
  const bool of_joined = IsOfJoined(field);
  const bool is_count = field == ItemField::kClassCount || field == ItemField::kJoinedClassCount;
  const std::vector<double> counts = CountEach((of_joined ? joined_ : own_)->classes, classes_);
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t number = in_pairs && !of_joined ? i / classes_ : i % classes_;
    values[i] = is_count ? counts[number] : static_cast<double>(number);
  }
}

}  // namespace trainrules
