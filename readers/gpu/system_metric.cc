#include "readers/gpu/system_metric.h"

namespace trainrules {

void SystemMetric::Add(double value, double time, Batch& batch, User user) {
  if (meaning_.role == Role::kGpuUtilization && !context_.as_written) {
    if (!(value >= 0 && value <= 100)) return;
    // Trackers count the driver's reserve as used memory, so memory cannot show that a GPU is
    // spare. Only work, or the tracker's word, makes it the job's.
    has_worked_ = has_worked_ || value > 0;
    if (user == User::kNotThisJob || (user == User::kUnknown && !has_worked_)) return;
  }
  if (meaning_.role == Role::kGpuMemory && !context_.as_written) {
    value = FromData(value * meaning_.bytes_per_unit / (1 << 20));
  }
  if (series_ == nullptr) series_ = &Intern();
  batch.AddScalar(series_, value, kNoStep, time);
}

const Series& SystemMetric::Intern() const {
  SeriesKey key = meaning_.key;
  std::vector<std::string> collections;
  if (meaning_.role == Role::kGpuUtilization) {
    collections.emplace_back("gpu_utilization");
    if (!context_.as_written) key.name = "utilization.gpu [%]";
  } else if (meaning_.role == Role::kGpuMemory && !context_.as_written) {
    collections.emplace_back("gpu_memory_used");
    key.name = "memory.used [MiB]";
  }
  collections.emplace_back("telemetry");
  return context_.series.Intern(key, [&collections] { return collections; });
}

}  // namespace trainrules
