#pragma once

#include <span>
#include <vector>

#include "engine/language/program.h"
#include "model/sample.h"
#include "model/tensor.h"

namespace trainrules {

// The items of one point in one scope: its elements, units, classes or pairs of classes.
class Items {
 public:
  static constexpr size_t kMostClassesInPairs = 256;

  // `fields` are the kItem nodes that will be loaded. `earlier` is how many items the series had
  // at its last point: a class stays an item when one batch lacks it.
  Items(const Program& program, Scope scope, std::span<const NodeId> fields, const Sample& sample,
        size_t earlier);

  // 0 where the point does not tell.
  size_t count() const { return count_; }
  // Whether an item is the same one at every point. A histogram's elements are not.
  bool keep_their_place() const { return buckets_.empty(); }
  void Load(const Node& field, std::span<double> values) const;

 private:
  void CountClasses(bool needs_joined, size_t earlier);
  std::span<const double> UnitValues(const Node& field) const;
  void LoadFromBuckets(ItemField field, std::span<double> values) const;
  void LoadClasses(ItemField field, std::span<double> values) const;

  const Program& program_;
  Scope scope_;
  const Elements* own_ = nullptr;
  const Elements* joined_ = nullptr;
  std::span<const Bucket> buckets_;
  size_t classes_ = 0;
  size_t count_ = 0;
};

}  // namespace trainrules
