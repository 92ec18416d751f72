#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/unknown.h"

// The text format that Prometheus exporters serve. It knows no metric and reads no file.
namespace trainrules::prometheus {

struct Metric {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string>> labels;
  double value = 0;
  double time = kUnknown;  // Unix seconds.

  // Empty if there is none, which in Prometheus is the same.
  std::string_view Label(std::string_view label) const;
};

inline bool IsComment(std::string_view line) { return line.starts_with('#'); }

// Parses `name{label="text",...} value [milliseconds]`. The result points into `line`.
std::optional<Metric> ParseMetric(std::string_view line);

}  // namespace trainrules::prometheus
