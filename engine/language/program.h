#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/language/span.h"
#include "engine/selector.h"

namespace trainrules {

struct Baseline;

using NodeId = int;
inline constexpr NodeId kNoNode = -1;

// Every value is a double: conditions are 0, 1 or unknown, and texts are indexes into a table.
enum class Op : uint8_t {
  kConstant,
  // Of the point.
  kValue,
  kStep,
  kTime,
  kStatistic,  // `index` is the Statistic.
  kDType,
  kDTypeMax,
  kDTypeMinNormal,
  kDigest,
  kFact,    // Whether the series fits Program::facts[index].
  kJoined,  // The latest value that args[0] took on the series of join number `index`.
  kInput,   // A column that the caller supplies, where there are no series. See Formula.
  // Of known-good runs. See baseline_terms.h.
  kBaseline,    // `index` is the BaselineField.
  kComparison,  // `index` is the ComparisonField, and `constant` the number of the ComparisonSpec.
  // Of one item of the point, such as an element. `index` is the ItemField.
  kItem,
  // Of the arguments alone. See operations.h.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kPower,
  kLeast,
  kGreatest,
  kBitAnd,
  kLess,
  kLessOrEqual,
  kEqual,
  kAnd,
  kOr,
  kNot,
  kNegate,
  kAbs,
  kSqrt,
  kExp,
  kLog,
  kLog2,
  kLog10,
  kFloor,
  kCeil,
  kRound,
  kIsKnown,
  kIsFinite,
  kIsNan,
  kCoalesce,
  kIf,
  // Of the series' history.
  kWindow,
  kFirst,
  kLast,
  kPrevious,  // `span` back.
  kEvery,
  kStreak,
  kStepsSince,
  kEma,  // `constant` is the newest point's weight.
  // Of several series at one step.
  kAcross,
  // Of all items of the point.
  kOverItems,
};

constexpr bool IsElementwise(Op op) { return op >= Op::kAdd && op <= Op::kIf; }
constexpr bool HasMemory(Op op) { return op >= Op::kWindow && op <= Op::kEma; }

// Those from kQuantile on need every value at hand.
enum class Aggregate : uint8_t {
  kCount,
  kSum,
  kMean,
  kStd,
  kMin,
  kMax,
  kQuantile,
  kMad,
  kDistinct,
  kRank,
  kSlope,
  kTrend
};
// kShare is the latest share of all points so far, with the share as the span's amount.
enum class Reach : uint8_t { kLatest, kFirst, kSoFar, kShare };
// Other series, and from kElements on, the items of one tensor.
enum class Scope : uint8_t { kLayers, kWorkers, kDevices, kElements, kUnits, kClasses, kPairs };

enum class ItemField : uint8_t {
  kElement,
  kElementLow,
  kElementHigh,
  kJoinedElement,
  kUnit,  // `constant` is the number of the program's UnitMeasure.
  kClass,
  kClassCount,
  kJoinedClass,
  kJoinedClassCount,
  kPairCount,
};

// The scope in which the field has a value. Those of kClasses have one in kPairs too.
constexpr Scope ScopeOf(ItemField field) {
  if (field == ItemField::kUnit) return Scope::kUnits;
  return field < ItemField::kUnit ? Scope::kElements : Scope::kClasses;
}

// How a series is held against the same one of the baseline, once its run has ended.
struct ComparisonSpec {
  enum class Figure : uint8_t { kMean, kMedian, kPeak, kPace, kFloor, kCeiling };

  Figure figure = Figure::kMean;
  double from = 0;  // With `to`, a part of the steps that all the runs have, from 0 to 1.
  double to = 1;
  double confidence = 0.99;
  double assumed_spread = 0.05;  // Between runs, as a share of the level, where few show it.

  friend bool operator==(const ComparisonSpec&, const ComparisonSpec&) = default;
};

struct Node {
  Op op = Op::kConstant;
  std::array<NodeId, 3> args = {kNoNode, kNoNode, kNoNode};
  uint64_t constant_bits = 0;  // Bits, so that nodes with NaN in them can be compared.
  int index = 0;
  Aggregate aggregate = Aggregate::kCount;  // For kQuantile, `constant` is the quantile.
  Reach reach = Reach::kLatest;
  Scope scope = Scope::kLayers;
  Span span;
  Span at_least;

  double constant() const { return std::bit_cast<double>(constant_bits); }
  void set_constant(double value) { constant_bits = std::bit_cast<uint64_t>(value); }

  friend auto operator<=>(const Node&, const Node&) = default;
};

// All the expressions of one rule, as a graph in which arguments come before their users and
// equal expressions are one node.
class Program {
 public:
  // Folds constants, and moves history over a joined series onto that series' own points.
  NodeId Add(Node node);
  NodeId AddConstant(double value);
  NodeId AddOperation(Op op, NodeId a, NodeId b = kNoNode, NodeId c = kNoNode) {
    return Add({.op = op, .args = {a, b, c}});
  }
  NodeId AddFact(Selector fact);
  NodeId AddText(const std::string& text);
  NodeId AddUnitMeasure(const UnitMeasure& measure);
  // Returns its number.
  int AddComparison(const ComparisonSpec& spec);
  void set_baseline(std::shared_ptr<const Baseline> baseline) { baseline_ = std::move(baseline); }
  // Makes the items of this join's tensors readable beside the point's own.
  void JoinItems(int join) { item_join_ = join; }

  const Node& operator[](NodeId id) const { return nodes_[static_cast<size_t>(id)]; }
  size_t size() const { return nodes_.size(); }
  const Selector& fact(int index) const { return facts_[static_cast<size_t>(index)]; }
  const std::string& text(double value) const { return texts_.at(static_cast<size_t>(value)); }

  const UnitMeasure& unit_measure(const Node& item) const {
    return unit_measures_[static_cast<size_t>(item.constant())];
  }
  const std::vector<ComparisonSpec>& comparisons() const { return comparisons_; }
  const Baseline* baseline() const { return baseline_.get(); }  // Null if there is none.
  bool Has(Op op) const;
  std::optional<int> item_join() const { return item_join_; }
  // The scopes of the items for each of which the node has a value, one bit for each.
  unsigned ItemScopes(NodeId id) const { return item_scopes_[static_cast<size_t>(id)]; }
  // Adds what the items are made from.
  void AddNeeds(ElementNeeds& needs) const;

  // The nodes that `roots` need on the same series, in order. It stops at joins.
  std::vector<NodeId> Closure(const std::vector<NodeId>& roots) const;

 private:
  static constexpr int kOnNothing = -2;
  static constexpr int kOnOwnSeries = -1;

  // The join that a node depends on alone, or one of the two constants above.
  int DependencyOf(const Node& node) const;
  unsigned ItemScopesOf(const Node& node) const;
  NodeId WithoutJoins(NodeId id, std::map<NodeId, NodeId>& done);

  std::vector<Node> nodes_;
  std::vector<int> dependencies_;
  std::vector<unsigned> item_scopes_;
  std::map<Node, NodeId> ids_;
  std::vector<Selector> facts_;
  std::vector<std::string> texts_;
  std::vector<UnitMeasure> unit_measures_;
  std::optional<int> item_join_;
  std::vector<ComparisonSpec> comparisons_;
  std::shared_ptr<const Baseline> baseline_;
};

}  // namespace trainrules
