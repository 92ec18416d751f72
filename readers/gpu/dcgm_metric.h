#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "readers/gpu/prometheus_text.h"

namespace trainrules {

// What one of dcgm-exporter's metrics says of a GPU.
struct DcgmMetric {
  static constexpr std::string_view kPrefix = "DCGM_";
  static constexpr std::string_view kUtilization = "DCGM_FI_DEV_GPU_UTIL";

  // Nothing for one without a value, or of a switch or a CPU. It points into `metric`.
  static std::optional<DcgmMetric> Of(const prometheus::Metric& metric);

  std::string device;  // "0", or "0/2" for a MIG instance.
  std::string_view host;
  bool is_percent = false;
  // A MIG instance has no utilization. Its engine's activity stands in, as this percentage.
  std::optional<double> utilization;
};

}  // namespace trainrules
