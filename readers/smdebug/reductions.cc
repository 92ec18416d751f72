#include "readers/smdebug/reductions.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace trainrules::smdebug {
namespace {

using enum Statistic;

// The saved reductions of one tensor at one save.
struct Reduced {
  std::shared_ptr<Tensor> tensor;
  std::map<std::string_view, double> values;
  bool from_pytorch = false;
};

std::optional<Statistic> StatisticOfOperation(std::string_view operation) {
  if (operation == "abs_l1" || operation == "abs_sum") return kL1;
  if (operation == "abs_l2") return kL2;
  return ParseStatistic(operation);
}

// Reductions are over all elements, so NaN and Inf pass into them, and may be the only sign of
// either. But products and sums overflow on finite tensors, and PyTorch's deviation of a single
// element is NaN, so the extremes are believed first and products and deviations never accuse.
void JudgeFiniteness(const std::map<std::string_view, double>& values, Tensor& tensor) {
  const auto finite = [&values](std::string_view operation) {
    const auto found = values.find(operation);
    return found != values.end() && IsFinite(found->second);
  };
  if (finite("abs_max") || (finite("min") && finite("max"))) {
    tensor[kFinite] = 1;
    return;
  }
  for (const auto& [operation, value] : values) {
    const bool is_extreme = operation.ends_with("min") || operation.ends_with("max");
    const bool can_accuse = !operation.ends_with("prod") && !operation.ends_with("std") &&
                            !operation.ends_with("variance");
    if (!IsFinite(value) && can_accuse) {
      tensor[kFinite] = 0;
      if (std::isnan(value)) tensor[kHasNan] = 1;
    } else if (IsFinite(value) && !IsKnown(tensor[kHasNan])) {
      tensor[kHasNan] = 0;
    }
    if (IsFinite(value) && !is_extreme && !IsKnown(tensor[kFinite])) tensor[kFinite] = 1;
  }
}

void Complete(Reduced& reduced) {
  Tensor& tensor = *reduced.tensor;
  JudgeFiniteness(reduced.values, tensor);
  if (tensor[kFinite] == 0) return;
  for (const auto& [operation, value] : reduced.values) {
    const std::optional<Statistic> statistic = StatisticOfOperation(operation);
    if (statistic && IsFinite(value)) tensor[*statistic] = value;
  }
  // PyTorch divides by n - 1. Without the shape that cannot be undone, and stays a little high.
  const double count = tensor[kCount];
  if (reduced.from_pytorch && count > 1) {
    if (IsKnown(tensor[kStd])) tensor[kStd] *= std::sqrt((count - 1) / count);
    if (IsKnown(tensor[kVariance])) tensor[kVariance] *= (count - 1) / count;
  }
  tensor.Derive();
}

bool HasOnlyShape(const Sample& sample) {
  return sample.tensor != nullptr && sample.tensor->dtype == DType::kNone;
}

}  // namespace

std::optional<ReductionName> ParseReductionName(std::string_view name) {
  constexpr std::string_view kPrefix = "smdebug/reductions/";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  const size_t slash = name.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  return ReductionName{name.substr(0, slash), name.substr(slash + 1)};
}

void MergeReductions(Batch& step, const BaseFinder& find_base) {
  std::set<std::string_view> saved_in_full;
  std::set<std::string_view> with_reductions;
  std::map<std::string_view, const Tensor*> shapes;
  for (const Sample& sample : step.samples) {
    const std::string& name = sample.series->name;
    if (const auto reduction = ParseReductionName(name)) {
      with_reductions.insert(reduction->base);
    } else if (HasOnlyShape(sample)) {
      shapes[name] = sample.tensor;
    } else {
      saved_in_full.insert(name);
    }
  }

  std::vector<Sample> merged;
  std::vector<Reduced> all_reduced;
  std::map<std::string_view, size_t> latest;
  for (const Sample& sample : step.samples) {
    const std::string& name = sample.series->name;
    const auto reduction = ParseReductionName(name);
    if (!reduction) {
      const bool repeats = saved_in_full.contains(name) || with_reductions.contains(name);
      if (!HasOnlyShape(sample) || !repeats) merged.push_back(sample);
      continue;
    }
    if (saved_in_full.contains(reduction->base) || sample.tensor == nullptr) continue;

    // An operation that comes again belongs to a second save within the step.
    const auto [entry, is_first] = latest.try_emplace(reduction->base);
    if (is_first || all_reduced[entry->second].values.contains(reduction->operation)) {
      auto tensor = std::make_shared<Tensor>();
      if (const auto shape = shapes.find(reduction->base); shape != shapes.end()) {
        *tensor = *shape->second;
      }
      tensor->mode_step = sample.tensor->mode_step;
      entry->second = all_reduced.size();
      // Only PyTorch writes reductions with no dimensions.
      const bool from_pytorch = sample.tensor->shape && sample.tensor->shape->empty();
      all_reduced.push_back({tensor, {}, from_pytorch});
      merged.push_back({&find_base(reduction->base, sample.series->recorded_mode), sample.step,
                        sample.time, kUnknown, tensor.get()});
    }
    if (IsKnown(sample.value))
      all_reduced[entry->second].values[reduction->operation] = sample.value;
  }
  for (Reduced& reduced : all_reduced) {
    Complete(reduced);
    step.tensors.push_back(std::move(reduced.tensor));
  }
  step.samples = std::move(merged);
}

}  // namespace trainrules::smdebug
