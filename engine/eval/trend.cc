#include "engine/eval/trend.h"

#include <Eigen/Core>

#include "engine/eval/summaries.h"

namespace trainrules {
namespace {

using Column =
    Eigen::Map<const Eigen::ArrayXd, 0, Eigen::InnerStride<sizeof(WindowEntry) / sizeof(double)>>;

Column Positions(std::span<const WindowEntry> entries, bool per_second) {
  return {per_second ? &entries.front().time : &entries.front().step, std::ssize(entries)};
}

Column Values(std::span<const WindowEntry> entries) {
  return {&entries.front().value, std::ssize(entries)};
}

}  // namespace

double Slope(std::span<const WindowEntry> entries, bool per_second) {
  if (entries.size() < 2) return kUnknown;
  const Column x = Positions(entries, per_second);
  const Column y = Values(entries);
  // Centring first keeps large steps and Unix times from cancelling.
  const double x_mean = x.mean();
  const double spread = (x - x_mean).square().sum();
  return spread > 0 ? ((x - x_mean) * (y - y.mean())).sum() / spread : kUnknown;
}

double RobustSlope(std::span<const WindowEntry> entries, bool per_second) {
  if (entries.size() < 2) return kUnknown;
  const Column x = Positions(entries, per_second);
  const Column y = Values(entries);
  const Eigen::Index half = x.size() / 2;
  const Eigen::ArrayXd slopes = (y.tail(half) - y.head(half)) / (x.tail(half) - x.head(half));
  Node median{.aggregate = Aggregate::kQuantile};
  median.set_constant(0.5);
  std::vector<double> scratch;
  return Summarise(median, {slopes.data(), static_cast<size_t>(half)}, scratch);
}

}  // namespace trainrules
