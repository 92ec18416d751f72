#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "model/sample.h"

namespace trainrules {

// How one reading of one machine was distributed.
struct Usage {
  std::string run;
  std::string worker;
  std::string name;
  std::string label;
  std::string device;  // kAllDevices for a node's GPUs together.
  uint64_t count = 0;
  double min = kInfinity;
  double max = -kInfinity;
  double mean = 0;
  double p50 = kUnknown;
  double p95 = kUnknown;
  double p99 = kUnknown;
  bool is_detail = false;  // Not one of the few that say how busy or full the machine is.
};

inline constexpr std::string_view kAllDevices = "all";

// Sums up the series of the collection "telemetry". Percentiles are the nearest reading, kept to
// four digits, so that memory does not grow with a log's length.
class UsageTally {
 public:
  void Add(const std::string& run, std::span<const Sample> samples);
  // By run, worker, name, label and device.
  std::vector<Usage> Rows() const;

 private:
  struct Tally {
    Usage usage;
    std::map<double, uint64_t> counts;

    void Merge(const Tally& other);
    Usage Finished() const;
  };

  // By run, worker, name and label, and then by device.
  std::map<std::tuple<std::string, std::string, std::string, std::string>,
           std::map<std::string, Tally>>
      tallies_;
};

}  // namespace trainrules
