#include "engine/language/program.h"

#include <algorithm>

#include "engine/language/operations.h"

namespace trainrules {

NodeId Program::Add(Node node) {
  const int dependency = DependencyOf(node);
  if (IsElementwise(node.op) && dependency == kOnNothing) {
    std::array<double, 3> args{};
    for (size_t i = 0; i < args.size(); ++i) {
      if (node.args[i] != kNoNode) args[i] = (*this)[node.args[i]].constant();
    }
    double result = 0;
    ApplyToColumns(node.op, {&args[0], &args[1], &args[2]}, {&result, 1});
    return AddConstant(result);
  }
  if (HasMemory(node.op) && dependency >= 0) {
    std::map<NodeId, NodeId> done;
    node.args[0] = WithoutJoins(node.args[0], done);
    return Add({.op = Op::kJoined, .args = {Add(node), kNoNode, kNoNode}, .index = dependency});
  }
  const auto [entry, is_new] = ids_.try_emplace(node, static_cast<NodeId>(nodes_.size()));
  if (is_new) {
    nodes_.push_back(node);
    dependencies_.push_back(dependency);
    item_scopes_.push_back(ItemScopesOf(node));
  }
  return entry->second;
}

NodeId Program::AddConstant(double value) {
  Node node;
  node.set_constant(value);
  return Add(node);
}

NodeId Program::AddFact(Selector fact) {
  facts_.push_back(std::move(fact));
  return Add({.op = Op::kFact, .index = static_cast<int>(facts_.size() - 1)});
}

NodeId Program::AddText(const std::string& text) {
  texts_.push_back(text);
  return AddConstant(static_cast<double>(texts_.size() - 1));
}

NodeId Program::AddUnitMeasure(const UnitMeasure& measure) {
  const auto number = std::ranges::find(unit_measures_, measure) - unit_measures_.begin();
  if (number == std::ssize(unit_measures_)) unit_measures_.push_back(measure);
  Node node{.op = Op::kItem, .index = static_cast<int>(ItemField::kUnit)};
  node.set_constant(static_cast<double>(number));
  return Add(node);
}

int Program::AddComparison(const ComparisonSpec& spec) {
  const auto number = std::ranges::find(comparisons_, spec) - comparisons_.begin();
  if (number == std::ssize(comparisons_)) comparisons_.push_back(spec);
  return static_cast<int>(number);
}

bool Program::Has(Op op) const { return std::ranges::count(nodes_, op, &Node::op) > 0; }

void Program::AddNeeds(ElementNeeds& needs) const {
  for (const Node& node : nodes_) {
    if (node.op != Op::kOverItems) continue;
    needs.sample = needs.sample || node.scope == Scope::kElements;
    needs.classes = needs.classes || node.scope >= Scope::kClasses;
  }
  for (const UnitMeasure& measure : unit_measures_) {
    if (std::ranges::count(needs.units, measure) == 0) needs.units.push_back(measure);
  }
}

unsigned Program::ItemScopesOf(const Node& node) const {
  if (node.op == Op::kItem) {
    return 1U << static_cast<unsigned>(ScopeOf(static_cast<ItemField>(node.index)));
  }
  unsigned scopes = 0;
  for (const NodeId arg : node.args) {
    if (arg != kNoNode && node.op != Op::kOverItems) scopes |= ItemScopes(arg);
  }
  return scopes;
}

int Program::DependencyOf(const Node& node) const {
  if (node.op == Op::kConstant) return kOnNothing;
  if (node.op == Op::kJoined) return node.index;
  if (!IsElementwise(node.op) && !HasMemory(node.op)) return kOnOwnSeries;
  int dependency = kOnNothing;
  for (const NodeId arg : node.args) {
    const int own = arg == kNoNode ? kOnNothing : dependencies_[static_cast<size_t>(arg)];
    if (own == kOnNothing) continue;
    dependency = dependency == kOnNothing || dependency == own ? own : kOnOwnSeries;
  }
  return dependency == kOnNothing && HasMemory(node.op) ? kOnOwnSeries : dependency;
}

NodeId Program::WithoutJoins(NodeId id, std::map<NodeId, NodeId>& done) {
  if (id == kNoNode) return id;
  if (const auto found = done.find(id); found != done.end()) return found->second;
  Node node = (*this)[id];
  if (node.op == Op::kJoined) return node.args[0];
  for (NodeId& arg : node.args) arg = WithoutJoins(arg, done);
  return done[id] = Add(node);
}

std::vector<NodeId> Program::Closure(const std::vector<NodeId>& roots) const {
  std::vector<bool> needed(nodes_.size());
  for (const NodeId root : roots) needed[static_cast<size_t>(root)] = true;
  std::vector<NodeId> closure;
  for (size_t id = nodes_.size(); id-- > 0;) {
    if (!needed[id]) continue;
    closure.push_back(static_cast<NodeId>(id));
    for (const NodeId arg : nodes_[id].args) {
      if (arg != kNoNode && nodes_[id].op != Op::kJoined) needed[static_cast<size_t>(arg)] = true;
    }
  }
  std::ranges::reverse(closure);
  return closure;
}

}  // namespace trainrules
