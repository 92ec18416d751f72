#include "engine/alerts/ending.h"

#include <algorithm>
#include <map>

#include "engine/baseline/comparison.h"
#include "engine/baseline/fields.h"
#include "engine/language/operations.h"

namespace trainrules {
namespace {

double ValueOf(ComparisonField field, const Comparison& comparison) {
  const auto number = [](int64_t step) {
    return step == kNoStep ? kUnknown : static_cast<double>(step);
  };
  const std::array values = {
      comparison.value, comparison.baseline,           comparison.change,           comparison.low,
      comparison.high,  number(comparison.first_step), number(comparison.last_step)};
  return values.at(static_cast<size_t>(field));
}

bool IsMissingFlag(const Node& node) {
  return node.op == Op::kBaseline && node.index == static_cast<int>(BaselineField::kMissing);
}

}  // namespace

Ending::Ending(const Case& source, const std::vector<NodeId>& outputs)
    : query_(source.query), is_read_(query_.program.comparisons().size()) {
  const Program& program = query_.program;
  for (const NodeId id : program.Closure(outputs)) {
    const Node& node = program[id];
    if (program.ItemScopes(id) != 0) continue;
    if (node.op == Op::kComparison) {
      compared_.push_back(id);
      is_read_[static_cast<size_t>(node.constant())] = true;
    } else {
      (IsElementwise(node.op) ? operations_ : inputs_).push_back(id);
    }
  }
}

void Ending::Take(std::span<const Row> rows, Machine& machine) {
  const Baseline* baseline = query_.program.baseline();
  for (const Row& row : rows) {
    if (row.member >= members_.size()) members_.resize(row.member + 1);
    Member& member = members_[row.member];
    if (!member.last && baseline != nullptr) {
      member.counterpart = baseline->Find(*row.sample.series);
    }
    member.last = row;
    if (member.counterpart != nullptr && !compared_.empty()) member.curve.Add(row.sample);
  }
  ++block_;
  for (size_t i = rows.size(); i-- > 0;) {
    Member& member = members_[rows[i].member];
    if (std::exchange(member.block, block_) == block_) continue;
    const Tensor* tensor = rows[i].sample.tensor;
    member.tensor = tensor == nullptr ? nullptr : tensor->shared_from_this();
    member.inputs.clear();
    for (const NodeId id : inputs_) member.inputs.push_back(machine.Column(id)[i]);
  }
}

std::vector<Ending::Result> Ending::Finish(const Evaluation& evaluation,
                                           const std::vector<const Series*>& all_series) const {
  std::vector<Result> results;
  if (evaluation.switched_off_by() != nullptr) return results;
  std::vector<const Member*> judged;
  for (uint32_t i = 0; i < members_.size(); ++i) {
    if (members_[i].last && !evaluation.IsRetired(i)) judged.push_back(&members_[i]);
  }
  DropSurplus(judged);
  const auto compared_series = static_cast<size_t>(
      std::ranges::count_if(judged, [](const Member* one) { return one->counterpart != nullptr; }));
  results.reserve(judged.size());
  for (const Member* member : judged) results.push_back(Evaluate(*member, compared_series));

  const Program& program = query_.program;
  const auto reads_missing = [&](NodeId id) { return IsMissingFlag(program[id]); };
  if (program.baseline() == nullptr || std::ranges::none_of(inputs_, reads_missing)) return results;
  for (const BaselineSeries* missing : MissingSeries(*program.baseline(), all_series)) {
    if (query_.Selects(missing->series)) results.push_back(EvaluateMissing(*missing));
  }
  return results;
}

// A job may log one name twice, by steps to a file and by epochs to the console. Of the series that
// claim one counterpart, only those that end nearest to it are the same measure.
void Ending::DropSurplus(std::vector<const Member*>& members) {
  const auto distance = [](const Member* member) {
    const int64_t step = member->last->sample.step;
    return std::abs(static_cast<double>(step) -
                    ValueOf(BaselineField::kLastStep, member->counterpart, step));
  };
  std::map<const BaselineSeries*, double> nearest;
  for (const Member* member : members) {
    double& least = nearest.try_emplace(member->counterpart, kInfinity).first->second;
    least = std::fmin(least, distance(member));
  }
  std::erase_if(members,
                [&](const Member* one) { return distance(one) > nearest[one->counterpart]; });
}

Ending::Result Ending::Evaluate(const Member& member, size_t compared_series) const {
  const Program& program = query_.program;
  Result result{.row = *member.last, .values = std::vector(program.size(), kUnknown)};
  for (size_t i = 0; i < inputs_.size(); ++i) result.values[inputs_[i]] = member.inputs[i];
  const Series& series = *result.row.sample.series;
  const Curve curve = member.curve.Finish(BinsFor(series));
  const size_t tests = compared_series * std::count(is_read_.begin(), is_read_.end(), true);
  for (size_t i = 0; i < is_read_.size() && member.counterpart != nullptr; ++i) {
    if (!is_read_[i]) continue;
    auto comparison = Compare(program.comparisons()[i], curve, member.counterpart->curves, tests);
    if (!comparison) continue;
    for (const NodeId id : compared_) {
      if (program[id].constant() != static_cast<double>(i)) continue;
      result.values[id] = ValueOf(static_cast<ComparisonField>(program[id].index), *comparison);
    }
    comparison->series = series;
    result.comparisons.push_back(std::move(*comparison));
  }
  ApplyOperations(result.values);
  return result;
}

Ending::Result Ending::EvaluateMissing(const BaselineSeries& missing) const {
  const Program& program = query_.program;
  Result result{.row = Row({&missing.series}, 0, 0, 0, false),
                .is_missing = true,
                .values = std::vector(program.size(), kUnknown)};
  for (const NodeId id : inputs_) {
    const Node& node = program[id];
    double& value = result.values[id];
    if (node.op == Op::kConstant) value = node.constant();
    if (node.op == Op::kFact) value = program.fact(node.index).Matches(missing.series) ? 1 : 0;
    if (node.op != Op::kBaseline) continue;
    value = IsMissingFlag(node)
                ? 1
                : ValueOf(static_cast<BaselineField>(node.index), &missing, kNoStep);
  }
  ApplyOperations(result.values);
  return result;
}

void Ending::ApplyOperations(std::vector<double>& values) const {
  for (const NodeId id : operations_) {
    const Node& node = query_.program[id];
    std::array<const double*, 3> args{};
    for (size_t i = 0; i < args.size() && node.args[i] != kNoNode; ++i) {
      args[i] = &values[node.args[i]];
    }
    ApplyToColumns(node.op, args, {&values[id], 1});
  }
}

}  // namespace trainrules
