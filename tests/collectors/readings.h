#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "collectors/collector.h"

namespace trainrules::testing {

// The last value of each reading, as "NAME", or "DEVICE NAME" where it has a device or a label.
inline std::map<std::string, double> SampleOf(Collector& collector) {
  std::map<std::string, double> values;
  for (const Readings& readings : collector.Sample()) {
    const std::string place = readings.device + readings.label;
    for (const auto& [name, value] : readings.values) {
      values[(place.empty() ? "" : place + " ") += name] = value;
    }
  }
  return values;
}

inline std::filesystem::path NvmlDoubleFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "tests/nvml";
}

}  // namespace trainrules::testing
