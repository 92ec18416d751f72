#include "engine/alerts/threshold.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "engine/language/operations.h"

namespace trainrules {
namespace {

// A node whose value follows its argument's recent level, such as a running median.
bool IsLevel(const Node& node) {
  const Aggregate how = node.aggregate;
  const bool keeps_unit = how == Aggregate::kMean || how == Aggregate::kQuantile ||
                          how == Aggregate::kMin || how == Aggregate::kMax;
  return node.op == Op::kEma ||
         (node.op == Op::kWindow && node.reach == Reach::kLatest && keeps_unit);
}

// The point that fired, evaluated again with other values at one node: the knob.
class Trial {
 public:
  // With `level`, that node takes the value of its argument, as if the knob had long stood there.
  Trial(const Case& source, std::span<const NodeId> nodes, std::span<const double> values,
        NodeId knob, NodeId level)
      : case_(source),
        nodes_(nodes),
        values_(values),
        knob_(knob),
        level_(level),
        columns_(values.size()) {}

  void Turn(const std::vector<double>& settings) {
    for (const NodeId id : nodes_) {
      const Node& node = case_.query.program[id];
      std::vector<double>& column = columns_[id];
      if (id == knob_ || id == level_) {
        column = id == knob_ ? settings : columns_[node.args[0]];
        continue;
      }
      column.resize(settings.size(), values_[id]);
      if (!IsElementwise(node.op)) continue;
      std::array<const double*, 3> args{};
      for (size_t i = 0; i < args.size() && node.args[i] != kNoNode; ++i) {
        args[i] = columns_[node.args[i]].data();
      }
      ApplyToColumns(node.op, args, column);
    }
  }

  // A value for each of the last settings.
  const std::vector<double>& operator[](NodeId id) const { return columns_[id]; }
  const std::vector<double>& holds() const { return columns_[case_.when]; }
  const std::vector<double>& shown() const { return columns_[case_.show]; }

 private:
  const Case& case_;
  std::span<const NodeId> nodes_;
  std::span<const double> values_;
  NodeId knob_;
  NodeId level_;
  std::vector<std::vector<double>> columns_;  // By node.
};

// Settings of all sizes and both signs, in rising order.
std::vector<double> Ladder(double start) {
  constexpr int kDoublings = 48;
  std::vector<double> ladder = {0};
  for (int power = -kDoublings; power <= kDoublings; ++power) {
    const double rung = std::ldexp(start == 0 ? 1 : start, power);
    if (IsFinite(rung)) ladder.insert(ladder.end(), {rung, -rung});
  }
  // A value can be many more doublings away from its limit, which is then likely near 1.
  for (int power = -kDoublings; power <= kDoublings; power += 4)
    ladder.push_back(std::ldexp(1, power));
  std::ranges::sort(ladder);
  return ladder;
}

// The search leaves the last bits off, and 0.1 should read as 0.1.
double Rounded(double value) { return std::strtod(fmt::format("{:.10g}", value).c_str(), nullptr); }

// The condition holds at the setting `inside`, and not at `outside`.
std::optional<Threshold> Narrow(Trial& trial, double inside, double outside) {
  constexpr size_t kParts = 32;
  constexpr int kRounds = 9;
  trial.Turn({inside, outside});
  const double rise = trial.shown()[0] - trial.shown()[1];
  if (!(std::abs(rise) > 0)) return std::nullopt;
  // The rungs beside 0 are too near it to matter.
  if (inside == 0 || outside == 0) inside = outside = 0;
  std::vector<double> settings(kParts + 1);
  for (int round = 0; round < kRounds && inside != outside; ++round) {
    for (size_t i = 0; i <= kParts; ++i) {
      settings[i] = std::lerp(inside, outside, static_cast<double>(i) / kParts);
    }
    trial.Turn(settings);
    size_t last = 0;
    while (last + 1 < kParts && trial.holds()[last + 1] == 1) ++last;
    inside = settings[last];
    outside = settings[last + 1];
  }
  trial.Turn({inside});
  if (!IsFinite(trial.shown()[0])) return std::nullopt;
  return Threshold{Rounded(trial.shown()[0]), rise > 0};
}

// The change of the condition nearest to `start`. One at 0 is most often a guard, as in
// "size > 0 and size < limit", so any other is preferred.
std::optional<Threshold> NearestChange(Trial& trial, double start) {
  const std::vector<double> ladder = Ladder(start);
  const auto origin = std::ranges::lower_bound(ladder, start) - ladder.begin();
  trial.Turn(ladder);
  const std::vector<double> holds = trial.holds();
  std::optional<Threshold> best;
  std::pair<bool, ptrdiff_t> best_rank;
  for (ptrdiff_t i = 1; i < std::ssize(ladder); ++i) {
    if (holds[i - 1] + holds[i] != 1) continue;
    const bool rises = holds[i] == 1;
    const auto found = Narrow(trial, ladder[rises ? i : i - 1], ladder[rises ? i - 1 : i]);
    if (!found) continue;
    // A condition that holds at one value alone, as "size == 0" does, has no side to be on.
    if (best && best->value == found->value && best->is_upper && !found->is_upper) {
      return std::nullopt;
    }
    const std::pair rank(found->value == 0, std::abs(i - origin));
    if (best && best_rank <= rank) continue;
    best = found;
    best_rank = rank;
  }
  return best;
}

// The levels of anything that the knob moves, the shortest window first: a long one is more likely
// what the short one is compared with.
std::vector<NodeId> LevelsOf(const Program& program, std::span<const NodeId> nodes, NodeId knob) {
  std::vector<bool> moves(program.size());
  std::vector<NodeId> levels;
  for (const NodeId id : nodes) {
    const Node& node = program[id];
    const auto is_moved = [&](NodeId arg) { return arg != kNoNode && moves[arg]; };
    const bool reads_knob = std::ranges::any_of(node.args, is_moved);
    moves[id] = id == knob || (reads_knob && IsElementwise(node.op));
    if (reads_knob && IsLevel(node)) levels.push_back(id);
  }
  // In "sum(x, 50) - max(x, 50)", the one cannot move without the other.
  std::erase_if(levels, [&](NodeId level) {
    return std::ranges::any_of(nodes, [&](NodeId id) {
      const Node& node = program[id];
      return node.op == Op::kWindow && node.aggregate == Aggregate::kSum &&
             node.args[0] == program[level].args[0] &&
             node.span.amount == program[level].span.amount;
    });
  });
  std::ranges::stable_sort(levels, {}, [&](NodeId id) { return program[id].span.amount; });
  return levels;
}

// Where `show` is "1e6 * value" and the condition reads "value", the knob must be "value".
NodeId InnerKnob(const Program& program, NodeId knob) {
  const Node& node = program[knob];
  if (!IsElementwise(node.op)) return kNoNode;
  for (size_t i = node.op == Op::kIf ? 1 : 0; i < node.args.size(); ++i) {
    const NodeId arg = node.args[i];
    if (arg != kNoNode && program[arg].op != Op::kConstant) return arg;
  }
  return kNoNode;
}

}  // namespace

std::optional<Threshold> FindThreshold(const Case& source, std::span<const double> values) {
  const Program& program = source.query.program;
  std::vector<NodeId> nodes = program.Closure({source.when, source.show});
  std::erase_if(nodes, [&](NodeId id) { return program.ItemScopes(id) != 0; });
  Trial actual(source, nodes, values, kNoNode, kNoNode);
  actual.Turn({0});
  if (!IsFinite(actual.shown()[0])) return std::nullopt;

  for (NodeId knob = source.show; knob != kNoNode; knob = InnerKnob(program, knob)) {
    const double start = actual[knob][0];
    if (!IsFinite(start)) continue;
    std::vector<NodeId> levels = LevelsOf(program, nodes, knob);
    levels.insert(levels.begin(), kNoNode);
    for (const NodeId level : levels) {
      Trial trial(source, nodes, values, knob, level);
      if (std::optional<Threshold> found = NearestChange(trial, start)) {
        found->is_of_level = level != kNoNode;
        return found;
      }
    }
  }
  return std::nullopt;
}

}  // namespace trainrules
