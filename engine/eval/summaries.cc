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
  const double median = Quantile(sorted, 0.5);
  const size_t half = sorted.size() / 2;
  const double upper = DistanceHolding(sorted, median, half + 1);
  return sorted.size() % 2 == 1 ? upper : (DistanceHolding(sorted, median, half) + upper) / 2;
}

}  // namespace trainrules
