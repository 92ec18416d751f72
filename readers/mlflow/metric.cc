#include "readers/mlflow/metric.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace trainrules::mlflow {
namespace {

// The monitor writes "system/NAME", or "system/NODE/NAME". Users may log under "system/" too.
std::optional<SystemMetric::Meaning> SystemMeaning(const std::string& name, const Origin& origin) {
  constexpr std::string_view kPrefix = "system/";
  constexpr std::string_view kGpu = "gpu_";
  constexpr auto kHostReadings =
      std::to_array<std::string_view>({"cpu_utilization_", "system_memory_usage_", "disk_usage_",
                                       "disk_available_", "network_receive_", "network_transmit_"});
  if (!name.starts_with(kPrefix)) return std::nullopt;
  const size_t start = name.rfind('/') + 1;
  std::string_view reading = std::string_view(name).substr(start);
  SystemMetric::Meaning meaning{{name, origin.worker}};
  if (start > kPrefix.size()) {
    meaning.key.worker = name.substr(kPrefix.size(), start - 1 - kPrefix.size());
  }
  if (std::ranges::any_of(kHostReadings, [&](auto host) { return reading.starts_with(host); })) {
    return meaning;
  }

  if (!reading.starts_with(kGpu)) return std::nullopt;
  reading.remove_prefix(kGpu.size());
  const size_t digits = std::ranges::find_if_not(reading, IsDigit) - reading.begin();
  if (digits == 0) return std::nullopt;
  meaning.key.device = reading.substr(0, digits);
  reading.remove_prefix(digits);
  if (reading == "_utilization_percentage") {
    meaning.role = SystemMetric::Role::kGpuUtilization;
  } else if (reading == "_memory_usage_megabytes" || reading == "_memory_usage_gigabytes") {
    meaning.role = SystemMetric::Role::kGpuMemory;
    meaning.bytes_per_unit = reading.ends_with("megabytes") ? 1e6 : 1e9;
  }
  return meaning;
}

}  // namespace

Metric::Metric(const std::string& name, const ReadContext& context, const Origin& origin) {
  if (std::optional<SystemMetric::Meaning> meaning = SystemMeaning(name, origin)) {
    system_.emplace(std::move(*meaning), context);
  } else {
    series_ = &context.series.Intern({name, origin.worker, "", origin.label, origin.mode});
  }
}

void Metric::Add(double value, int64_t step, int64_t milliseconds, Batch& batch) {
  const double time = static_cast<double>(milliseconds) / 1000;
  if (system_) {
    system_->Add(FromData(value), time, batch);
  } else {
    batch.AddScalar(series_, FromData(value), step, time);
  }
}

}  // namespace trainrules::mlflow
