#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collectors/source.h"

namespace trainrules {

// What was read of one device or host at one moment.
struct Readings {
  std::string worker;  // Empty for the source's own.
  std::string device;
  std::string label;
  std::vector<std::pair<std::string, double>> values;

  // What could not be read is left out, and is never 0.
  void Add(std::string_view name, std::optional<double> value) {
    if (value) values.emplace_back(name, *value);
  }
};

// There is nothing to read, and asking again will not help.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One thread creates and uses it, since any call may block.
class Collector {
 public:
  virtual ~Collector() = default;

  // Throws Unavailable, or another exception for a failure that may pass.
  virtual std::vector<Readings> Sample() = 0;
};

// Each throws Unavailable. A request that is under way ends once `is_stopping` is set.
std::unique_ptr<Collector> MakeNvmlCollector(const CollectorSource& source);
std::unique_ptr<Collector> MakeHostCollector(const CollectorSource& source);
std::unique_ptr<Collector> MakeScrapeCollector(const CollectorSource& source,
                                               const std::atomic<bool>& is_stopping);

// The readings that explain a crash.
inline constexpr std::string_view kXidReading = "xid";
inline constexpr std::string_view kGpuLostReading = "gpu.lost";
inline constexpr std::string_view kOomKillsReading = "host/oom_kills";

}  // namespace trainrules
