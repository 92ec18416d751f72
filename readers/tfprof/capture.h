#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/interval.h"
#include "model/unknown.h"

namespace trainrules::tfprof {

// One operation of a graph.
struct Node {
  std::string type;
  std::string device;
  std::string data_format;
  double parameters = kUnknown;  // Of a trainable variable; 0 for any other node of a known graph.
  double float_ops = kUnknown;   // Of one run.
  std::vector<std::string> stack;  // The user's frames, outermost first, as "file:line:function".
};

// A node's work in one step.
struct Execution {
  std::vector<Period> on_host;
  std::vector<std::pair<std::string, Period>> on_gpu;  // With the GPU's number.
  double bytes = 0;                                    // Requested.
};

// What ProfileProto and RunMetadata both come to.
struct Capture {
  // Files a run under the host or a GPU, and returns true, unless its device only repeats others.
  // Throws ReadError for an impossible time.
  bool AddRun(int64_t step, const std::string& node, std::string_view device, int64_t start_us,
              int64_t duration_us);

  std::map<std::string, Node> nodes;
  std::map<int64_t, std::map<std::string, Execution>> steps;
  std::string job;              // In the devices' names: "localhost", or "worker/1" in a cluster.
  bool may_lack_parts = false;  // Its bytes end where more could well follow.
};

// The N of a device whose name holds "gpu:N".
std::optional<std::string> GpuNumber(std::string_view device);

}  // namespace trainrules::tfprof
