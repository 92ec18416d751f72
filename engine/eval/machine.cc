#include "engine/eval/machine.h"

#include <algorithm>
#include <utility>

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

Machine::Machine(const Program& program, const std::vector<NodeId>& eager,
                 const std::vector<NodeId>& lazy)
    : program_(program), slots_(program.size()) {
  // What remembers must see every row, even if only a message shows it.
  std::vector<NodeId> roots = eager;
  for (const NodeId id : program.Closure(lazy)) {
    if (HasMemory(program[id].op) || program[id].op == Op::kOverItems) roots.push_back(id);
  }
  const std::vector<NodeId> always = program.Closure(roots);
  roots.insert(roots.end(), lazy.begin(), lazy.end());

  for (const NodeId id : program.Closure(roots)) {
    if (program.ItemScopes(id) != 0) continue;  // An ItemLoop evaluates it.
    const Node& node = program[id];
    slots_[id] = slot_count_++;
    if (node.op == Op::kConstant) {
      constants_.push_back(id);
      continue;
    }
    Step& step = (std::ranges::binary_search(always, id) ? eager_ : lazy_).emplace_back();
    step.id = id;
    if (node.op == Op::kJoined) joined_nodes_.push_back(id);
    if (node.op == Op::kAcross) step.across = std::make_unique<Across>(node);
    if (node.op == Op::kOverItems) step.items = std::make_unique<ItemLoop>(program, id);
    if (HasMemory(node.op)) step.memory = MakeMemory(node);
  }
}

uint32_t Machine::AddMember(const Series& series) {
  for (auto* steps : {&eager_, &lazy_}) {
    for (Step& step : *steps) {
      const Node& node = program_[step.id];
      if (step.across) step.across->AddMember(series);
      if (node.op == Op::kFact) {
        step.facts.push_back(program_.fact(node.index).Matches(series) ? 1 : 0);
      }
    }
  }
  return members_++;
}

std::vector<Scope> Machine::Scopes() const {
  std::vector<Scope> scopes;
  for (const auto* steps : {&eager_, &lazy_}) {
    for (const Step& step : *steps) {
      if (step.across) scopes.push_back(program_[step.id].scope);
    }
  }
  return scopes;
}

void Machine::Reserve(size_t rows) {
  if (rows <= capacity_) return;
  // Columns a power of two apart would compete for the same cache lines.
  capacity_ = std::bit_ceil(rows) + 8;
  registers_.resize(slot_count_ * capacity_);
  for (const NodeId id : constants_) {
    std::fill_n(&registers_[slots_[id] * capacity_], capacity_, program_[id].constant());
  }
}

void Machine::Run(std::span<const Row> rows, const double* joined) {
  Reserve(rows.size());
  rows_ = rows;
  joined_ = joined;
  lazy_done_ = false;
  for (Step& step : eager_) Execute(step);
}

void Machine::RunLazy() {
  if (std::exchange(lazy_done_, true)) return;
  for (Step& step : lazy_) Execute(step);
}

void Machine::Execute(Step& step) {
  const Node& node = program_[step.id];
  double* const output = &registers_[slots_[step.id] * capacity_];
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
    case Op::kDigest:
      return load(DigestOf);
    case Op::kStatistic:
      return kStatisticLoaders.at(static_cast<size_t>(node.index))(rows_, output);
    default:
      return load([&](const Sample& sample) { return OfDType(sample, node.op); });
  }
}

}  // namespace trainrules
