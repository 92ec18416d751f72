#pragma once

#include <optional>
#include <string>

#include "readers/gpu/system_metric.h"
#include "readers/reader.h"

namespace trainrules::mlflow {

// Turns the points of one MLflow metric into samples, whichever store they come from.
class Metric {
 public:
  Metric(const std::string& name, const ReadContext& context, const Origin& origin);

  void Add(double value, int64_t step, int64_t milliseconds, Batch& batch);
  // The step of such a metric only counts the monitor's readings.
  bool is_system() const { return system_.has_value(); }

 private:
  const Series* series_ = nullptr;
  std::optional<SystemMetric> system_;
};

}  // namespace trainrules::mlflow
