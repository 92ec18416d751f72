#include "engine/eval/summaries.h"

namespace trainrules {
namespace {

double Quantile(std::span<const double> sorted, double fraction) {
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  const double weight = position - static_cast<double>(below);
  return weight == 0 ? sorted[below] : sorted[below] + weight * (sorted[below + 1] - sorted[below]);
}

// The `count` values nearest to `centre` are neighbours, so a binary search finds them.
double DistanceHolding(std::span<const double> sorted, double centre, size_t count) {
  size_t low = 0;
  size_t high = sorted.size() - count;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (centre - sorted[middle] > sorted[middle + count] - centre) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::max(centre - sorted[low], sorted[low + count - 1] - centre);
}

}  // namespace

double OrderStatistic(const Node& node, std::span<const double> sorted) {
  if (sorted.empty()) return kUnknown;
  if (node.aggregate == Aggregate::kQuantile) return Quantile(sorted, node.constant());
  if (node.aggregate == Aggregate::kDistinct) {
    double distinct = 1;
    for (size_t i = 1; i < sorted.size(); ++i) distinct += sorted[i] == sorted[i - 1] ? 0 : 1;
    return distinct;
  }
  const double median = Quantile(sorted, 0.5);
  const size_t half = sorted.size() / 2;
  const double upper = DistanceHolding(sorted, median, half + 1);
  return sorted.size() % 2 == 1 ? upper : (DistanceHolding(sorted, median, half) + upper) / 2;
}

double Summarise(const Node& node, std::span<const double> values, std::vector<double>& scratch) {
  if (NeedsOrder(node.aggregate)) {
    scratch.clear();
    std::ranges::copy_if(values, std::back_inserter(scratch), IsFinite);
    std::ranges::sort(scratch);
    return OrderStatistic(node, scratch);
  }
  return WithSummary(node.aggregate, [&](auto summary) {
    for (const double value : values) {
      if (IsFinite(value)) summary = summary.Join(decltype(summary)::Of(value));
    }
    return summary.Result(node.aggregate);
  });
}

}  // namespace trainrules
