#include "readers/tfprof/run_metadata.h"

#include <charconv>

#include "model/sample.h"
#include "readers/tfprof/graph_def.h"
#include "readers/tfprof/wire.h"

namespace trainrules::tfprof {
namespace {

constexpr uint32_t kStepStats = 1;
constexpr uint32_t kPartitionGraphs = 3;
constexpr uint32_t kDevices = 1;
constexpr uint32_t kDeviceName = 1;
constexpr uint32_t kRuns = 2;

namespace run {
constexpr uint32_t kName = 1;
constexpr uint32_t kStart = 2;
constexpr uint32_t kOpEnd = 4;
constexpr uint32_t kMemory = 6;
constexpr uint32_t kOutputs = 7;
constexpr uint32_t kLabel = 8;
constexpr uint32_t kMemoryStats = 12;
}  // namespace run

constexpr uint32_t kTotalBytes = 2;
constexpr uint32_t kTemporaryBytes = 1;
constexpr uint32_t kPersistentBytes = 3;
constexpr uint32_t kSlot = 1;
constexpr uint32_t kDescription = 3;
constexpr uint32_t kShape = 2;

// Of "name = Type(inputs)".
std::string_view TypeInLabel(std::string_view label) {
  const size_t sign = label.find(" = ");
  if (sign == std::string_view::npos) return {};
  label.remove_prefix(sign + 3);
  return label.substr(0, label.find('('));
}

double RequestedBytes(std::string_view one) {
  const std::string_view stats = BytesOf(one, run::kMemoryStats);
  double bytes = static_cast<double>(NumberOf(stats, kTemporaryBytes)) +
                 static_cast<double>(NumberOf(stats, kPersistentBytes));
  EachBytes(one, run::kMemory, [&](std::string_view memory) {
    bytes += static_cast<double>(NumberOf(memory, kTotalBytes));
  });
  return bytes;
}

// Passes the key and length of a message's field 1, if that comes next.
bool EnterFirstField(std::string_view& bytes) {
  if (!bytes.starts_with(static_cast<char>(tfevents::Bytes(1)))) return false;
  size_t last = 1;
  while (last < bytes.size() && static_cast<uint8_t>(bytes[last]) >= 0x80) ++last;
  if (last >= bytes.size() || last > 5) return false;
  bytes.remove_prefix(last + 1);
  return true;
}

}  // namespace

// Three first fields deep lies the name of a device.
bool StartsLikeRunMetadata(std::string_view head) {
  for (int depth = 0; depth < 3; ++depth) {
    if (!EnterFirstField(head)) return false;
  }
  return head.starts_with("/job:") || head.starts_with("/device:") || head.starts_with("/host:") ||
         head.starts_with("/gpu:") || head.starts_with("/cpu:");
}

Capture ParseRunMetadata(std::string_view bytes, std::string_view graph_def, int64_t step) {
  Capture capture;
  OutputShapes shapes;
  std::map<std::string, Node> seen;
  EachBytes(BytesOf(bytes, kStepStats), kDevices, [&](std::string_view stats) {
    const std::string_view device = BytesOf(stats, kDeviceName);
    EachBytes(stats, kRuns, [&](std::string_view one) {
      // A GPU's kernels are named "node:Type".
      const std::string_view written = BytesOf(one, run::kName);
      const std::string name(written.substr(0, written.find(':')));
      if (!capture.AddRun(step, name, device, NumberOf(one, run::kStart),
                          NumberOf(one, run::kOpEnd))) {
        return;
      }
      capture.steps[step][name].bytes += RequestedBytes(one);
      Node& node = seen[name];
      if (node.device.empty() || GpuNumber(device)) node.device = device;
      if (written.size() > name.size()) {
        if (node.type.empty()) node.type = written.substr(name.size() + 1);
      } else if (const auto type = TypeInLabel(BytesOf(one, run::kLabel)); !type.empty()) {
        node.type = type;
      }
      EachBytes(one, run::kOutputs, [&](std::string_view output) {
        const std::string_view description = BytesOf(output, kDescription);
        if (auto shape = ParseShape(BytesOf(description, kShape)); shape && !description.empty()) {
          shapes[name + ":" + std::to_string(NumberOf(output, kSlot))] = std::move(*shape);
        }
      });
    });
  });
  if (capture.steps.empty()) return capture;

  if (graph_def.empty()) {
    EachBytes(bytes, kPartitionGraphs, [&](auto graph) { AddGraph(graph, shapes, capture); });
  } else {
    AddGraph(graph_def, std::move(shapes), capture);
  }
  // What ran, and where, is known better from the run than from the graph before optimisation.
  for (auto& [name, ran] : seen) {
    Node& node = capture.nodes[name];
    node.device = std::move(ran.device);
    if (!ran.type.empty()) node.type = std::move(ran.type);
    if (node.type.empty()) node.type = name;
  }
  return capture;
}

int64_t StepInName(std::string_view name) {
  const size_t last = name.find_last_of("0123456789");
  if (last == std::string_view::npos) return kNoStep;
  const size_t first = name.find_last_not_of("0123456789", last) + 1;
  int64_t step = kNoStep;
  std::from_chars(name.data() + first, name.data() + last + 1, step);
  return step;
}

}  // namespace trainrules::tfprof
