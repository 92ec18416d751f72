#include "readers/prometheus/naming.h"

#include <fmt/core.h>

#include "model/text.h"
#include "readers/gpu/dcgm_metric.h"

namespace trainrules::prometheus {
namespace {

template <typename Predicate>
std::string LabelsAsText(const Metric& metric, Predicate is_shown) {
  std::vector<std::string> shown;
  for (const auto& [name, text] : metric.labels) {
    if (is_shown(name)) shown.push_back(fmt::format("{}={}", name, text));
  }
  return Join(shown, " ");
}

}  // namespace

void Naming::AddPoints(const RangeResult::Series& series, const std::string& name,
                       const std::string& fallback, std::vector<NamedPoint>& points) {
  Metric metric{.labels = {series.labels.begin(), series.labels.end()}};
  metric.name = name.empty() ? metric.Label("__name__") : std::string_view(name);
  if (metric.name.empty()) metric.name = fallback;
  SeriesKey key{std::string(metric.name), std::string(metric.Label("instance")),
                std::string(metric.Label("gpu"))};

  if (!metric.name.starts_with(DcgmMetric::kPrefix) ||
      (key.device.empty() && metric.Label("UUID").empty())) {
    key.label = LabelsAsText(metric, [](std::string_view label) {
      return label != "__name__" && label != "instance" && label != "gpu";
    });
    const SeriesKey* kept = Keep(key);
    for (const auto& [time, value] : series.points) points.push_back({time, kept, value});
    return;
  }

  // The other labels describe the GPU, or whoever has it just now.
  key.label = LabelsAsText(
      metric, [](std::string_view label) { return label == "xid" || label == "clock_event"; });
  const SeriesKey* kept = nullptr;
  for (const auto& [time, value] : series.points) {
    metric.value = value;
    const std::optional<DcgmMetric> gpu = DcgmMetric::Of(metric);
    if (!gpu || (gpu->is_percent && !(value >= 0 && value <= 100))) continue;
    if (kept == nullptr) {
      key.device = gpu->device;
      if (!gpu->host.empty()) key.worker = gpu->host;
      kept = Keep(key);
    }
    points.push_back({time, kept, value});
    if (!gpu->utilization) continue;
    points.push_back({time, Keep({std::string(DcgmMetric::kUtilization), key.worker, key.device}),
                      *gpu->utilization});
  }
}

}  // namespace trainrules::prometheus
