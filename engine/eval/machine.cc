#include "engine/eval/machine.h"

#include <algorithm>
#include <utility>

#include "engine/baseline/fields.h"
#include "engine/language/operations.h"

namespace trainrules {
namespace {

double OfDType(const Sample& sample, Op op) {
  if (sample.tensor == nullptr || sample.tensor->dtype == DType::kNone) return kUnknown;
  const DTypeInfo& info = Describe(sample.tensor->dtype);
  if (op == Op::kDType) return static_cast<double>(info.dtype);
  return op == Op::kDTypeMax ? info.max : info.min_normal;
}

// A hash of all that is known of the point. Sums over the elements are exact enough that any
// change but a reordering shows in it, so no second pass over the bytes is needed.
double DigestOf(const Sample& sample) {
  uint64_t hash = 0;
  bool tells = false;
  const auto mix = [&](double number) {
    hash = (std::rotl(hash, 29) ^ std::bit_cast<uint64_t>(number)) * 0x9E37'79B9'7F4A'7C15ULL;
    hash ^= hash >> 32;
    tells = tells || IsKnown(number);
  };
  mix(sample.value);
  if (sample.tensor != nullptr) {
    for (auto i = static_cast<size_t>(Statistic::kNanCount); i < kStatisticCount; ++i) {
      mix((*sample.tensor)[static_cast<Statistic>(i)]);
    }
    for (const Bucket& bucket : sample.tensor->buckets) mix(bucket.count);
  }
  return tells ? static_cast<double>(hash >> 11) : kUnknown;
}

template <Statistic kWhich>
[[gnu::flatten]] void LoadStatistic(std::span<const Row> rows, double* output) {
  for (const Row& row : rows) *output++ = StatisticOf(row.sample, kWhich);
}

// A loop for each statistic, so that which one it is is not decided again for every row.
constexpr auto kStatisticLoaders = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array{LoadStatistic<static_cast<Statistic>(kIndex)>...};
}
(std::make_index_sequence<kStatisticCount>());

}  // namespace

Machine::Machine(const Program& program, const std::vector<NodeId>& outputs)
    : program_(program), slots_(program.size()) {
  for (const NodeId id : program.Closure(outputs)) {
    if (program.ItemScopes(id) != 0) continue;  // An ItemLoop evaluates it.
    const Node& node = program[id];
    slots_[id] = static_cast<uint32_t>(steps_.size());
    Step& step = steps_.emplace_back();
    step.id = id;
    if (node.op == Op::kJoined) joined_nodes_.push_back(id);
    if (node.op == Op::kAcross) step.across = std::make_unique<Across>(node);
    if (node.op == Op::kOverItems) step.items = std::make_unique<ItemLoop>(program, id);
    if (HasMemory(node.op)) step.memory = MakeMemory(node);
    if (step.memory || (step.items && step.items->remembers())) remembering_.push_back(id);
  }
}

uint32_t Machine::AddMember(const Series& series) {
  for (Step& step : steps_) {
    const Node& node = program_[step.id];
    if (step.across) step.across->AddMember(series);
    if (node.op == Op::kFact)
      step.facts.push_back(program_.fact(node.index).Matches(series) ? 1 : 0);
  }
  const Baseline* baseline = program_.baseline();
  counterparts_.push_back(baseline == nullptr ? nullptr : baseline->Find(series));
  return members_++;
}

std::vector<Scope> Machine::Scopes() const {
  std::vector<Scope> scopes;
  for (const Step& step : steps_) {
    if (step.across) scopes.push_back(program_[step.id].scope);
  }
  return scopes;
}

void Machine::Reserve(size_t rows) {
  if (rows <= capacity_) return;
  // Columns a power of two apart would compete for the same cache lines.
  capacity_ = std::bit_ceil(rows) + 8;
  registers_.resize(steps_.size() * capacity_);
  for (Step& step : steps_) {
    if (program_[step.id].op != Op::kConstant) continue;
    std::fill_n(RegisterOf(step.id), capacity_, program_[step.id].constant());
    step.values = RegisterOf(step.id);
    step.block = UINT64_MAX;
  }
}

void Machine::Run(std::span<const Row> rows, const double* joined) {
  Reserve(rows.size());
  rows_ = rows;
  joined_ = joined;
  ++block_;
  for (const NodeId id : remembering_) Column(id);
}

// The column that the node equals, where its first argument settles that for the whole block.
const double* Machine::Shortcut(const Node& node) {
  const bool can_settle =
      node.op == Op::kAnd || node.op == Op::kOr || node.op == Op::kIf || node.op == Op::kCoalesce;
  if (!can_settle) return nullptr;
  const std::span first(Column(node.args[0]), rows_.size());
  const bool is_true = first[0] == 1;
  if (node.op == Op::kCoalesce && IsKnown(first[0]))
    return AllKnown(first) ? first.data() : nullptr;
  if (!AllSame(first)) return nullptr;
  if (node.op == Op::kCoalesce) return Column(node.args[1]);
  if (!IsKnown(first[0])) return node.op == Op::kIf ? first.data() : nullptr;
  if (node.op == Op::kIf) return Column(node.args[is_true ? 1 : 2]);
  return is_true == (node.op == Op::kOr) ? first.data() : Column(node.args[1]);
}

void Machine::Execute(Step& step) {
  const Node& node = program_[step.id];
  step.block = block_;
  step.values = Shortcut(node);
  if (step.values != nullptr) return;
  double* const output = RegisterOf(step.id);
  step.values = output;
  if (IsElementwise(node.op)) {
    std::array<const double*, 3> args{};
    for (size_t i = 0; i < args.size() && node.args[i] != kNoNode; ++i) {
      args[i] = Column(node.args[i]);
    }
    ApplyToColumns(node.op, args, {output, rows_.size()});
  } else if (step.memory) {
    step.memory->Run(rows_, members_, Column(node.args[0]), output);
  } else if (step.across) {
    step.across->Run(rows_, Column(node.args[0]), output);
  } else if (step.items) {
    step.items->Run(
        rows_, [this](NodeId id) { return Column(id); }, output);
  } else if (node.op == Op::kFact) {
    std::ranges::transform(rows_, output, [&](const Row& row) { return step.facts[row.member]; });
  } else if (node.op == Op::kJoined) {
    const size_t width = joined_nodes_.size();
    const double* values =
        joined_ + (std::ranges::find(joined_nodes_, step.id) - joined_nodes_.begin());
    for (size_t i = 0; i < rows_.size(); ++i) output[i] = values[i * width];
  } else {
    LoadField(node, output);
  }
}

void Machine::LoadField(const Node& node, double* output) const {
  const auto load = [&](auto field) {
    for (size_t i = 0; i < rows_.size(); ++i) output[i] = field(rows_[i].sample);
  };
  switch (node.op) {
    case Op::kValue:
      return load([](const Sample& sample) { return sample.value; });
    case Op::kTime:
      return load([](const Sample& sample) { return sample.time; });
    case Op::kStep:
      return load([](const Sample& sample) {
        return sample.step == kNoStep ? kUnknown : static_cast<double>(sample.step);
      });
    case Op::kComparison:  // Known only at the end. See Ending.
      return load([](const Sample& /*sample*/) { return kUnknown; });
    case Op::kBaseline:
      for (const Row& row : rows_) {
        *output++ = ValueOf(static_cast<BaselineField>(node.index), counterparts_[row.member],
                            row.sample.step);
      }
      return;
    case Op::kDigest:
      return load(DigestOf);
    case Op::kStatistic:
      return kStatisticLoaders.at(static_cast<size_t>(node.index))(rows_, output);
    default:
      return load([&](const Sample& sample) { return OfDType(sample, node.op); });
  }
}

}  // namespace trainrules
