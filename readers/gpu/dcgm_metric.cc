#include "readers/gpu/dcgm_metric.h"

#include <cmath>

namespace trainrules {
namespace {

// DCGM says "no data" with a few values at the top of each type.
bool IsBlank(double value) {
  constexpr double kBlankInt32 = 0x7FFFFFF0;
  constexpr double kBlankDouble = 0x1p47;
  const auto is_near = [&](double blank) { return value >= blank && value < blank + 16; };
  return !IsFinite(value) || std::abs(value) > 9e18 || is_near(kBlankInt32) ||
         is_near(kBlankDouble);
}

}  // namespace

std::optional<DcgmMetric> DcgmMetric::Of(const prometheus::Metric& metric) {
  const auto either = [&](std::string_view label, std::string_view other) {
    return metric.Label(metric.Label(label).empty() ? other : label);
  };
  DcgmMetric result{std::string(either("gpu", "UUID")), either("Hostname", "hostname"),
                    metric.name.ends_with("_UTIL")};
  if (result.device.empty() || IsBlank(metric.value)) return std::nullopt;
  const std::string_view instance = metric.Label("GPU_I_ID");
  if (instance.empty()) return result;
  if (result.is_percent) return std::nullopt;  // Though it may print 0.
  result.device.append("/").append(instance);
  if (metric.name == "DCGM_FI_PROF_GR_ENGINE_ACTIVE") result.utilization = 100 * metric.value;
  return result;
}

}  // namespace trainrules
