#include "engine/eval/trend.h"

#include <Eigen/Core>

#include "model/unknown.h"

namespace trainrules {

double Slope(std::span<const WindowEntry> entries, bool per_second) {
  using Column =
      Eigen::Map<const Eigen::ArrayXd, 0, Eigen::InnerStride<sizeof(WindowEntry) / sizeof(double)>>;
  if (entries.size() < 2) return kUnknown;
  const auto count = static_cast<Eigen::Index>(entries.size());
  const Column x(per_second ? &entries.front().time : &entries.front().step, count);
  const Column y(&entries.front().value, count);
  // Centring first keeps large steps and Unix times from cancelling.
  const double x_mean = x.mean();
  const double spread = (x - x_mean).square().sum();
  return spread > 0 ? ((x - x_mean) * (y - y.mean())).sum() / spread : kUnknown;
}

}  // namespace trainrules
