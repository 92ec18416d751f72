#include "readers/tf_profile/capture.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "readers/profiles/host_time.h"
#include "readers/profiles/json_scanner.h"

namespace trainrules::tf_profile {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The digits that follow `marker`.
std::string NumberAfter(std::string_view text, std::string_view marker) {
  if (!Contains(text, marker)) return "";
  text.remove_prefix(text.find(marker) + marker.size());
  return std::string(text.substr(0, text.find_first_not_of(kDigits)));
}

std::optional<int64_t> IntegerIn(std::string_view text) {
  return profiles::JsonValue{text}.Integer();
}

Activity OnGpu(std::string_view name, const Details& details) {
  if (details.is_kernel) return profiles::KernelActivity(name);
  const std::string start = Lowercase(name.substr(0, 6));
  if (details.is_copy || start == "memcpy") return profiles::CopyActivity(name);
  return details.is_fill || start == "memset" ? Activity::kFill : profiles::KernelActivity(name);
}

Activity OnTpu(std::string_view name) {
  constexpr auto kCollectives = std::to_array<std::string_view>(
      {"all-reduce", "all-gather", "all-to-all", "reduce-scatter", "collective-permute"});
  if (name.starts_with('%')) name.remove_prefix(1);
  const auto starts = [&](std::string_view collective) { return name.starts_with(collective); };
  return std::ranges::any_of(kCollectives, starts) ? Activity::kCollective : Activity::kKernel;
}

// Keras counts the steps of evaluation from 0 again.
Mode ModeOfStep(std::string_view name) {
  if (name.starts_with("test") || name.starts_with("eval")) return Mode::kEval;
  return name.starts_with("predict") ? Mode::kPredict : Mode::kNone;
}

}  // namespace

Line Line::Named(std::string_view plane, std::string_view line, std::string thread) {
  if (Contains(plane, "/host:CPU")) return {Kind::kHost, std::move(thread)};
  const std::string gpu = NumberAfter(plane, "/device:GPU:");
  const std::string device = gpu.empty() ? NumberAfter(plane, "/device:TPU:") : gpu;
  if (device.empty() || Contains(plane, "/job:")) return {};
  if (line == "Steps") return {Kind::kDeviceSteps, device};
  if (gpu.empty()) return {line == "XLA Ops" ? Kind::kTpuOperations : Kind::kOther, device};
  // TensorFlow 1 has a plane for each stream, one for all their kernels and one for their copies.
  const bool is_work = Contains(plane, "/stream:")
                           ? Contains(plane, "/stream:all")
                           : Contains(plane, "/memcpy") || line.starts_with("Stream #");
  return {is_work ? Kind::kGpuStream : Kind::kOther, device};
}

Detail DetailNamed(std::string_view name) {
  constexpr auto kNames = std::to_array<std::pair<std::string_view, Detail>>({
      {"step_num", Detail::kStep},
      {"correlation_id", Detail::kCorrelation},
      {"kernel_details", Detail::kKernel},
      {"memcpy_details", Detail::kCopy},
      {"memset_details", Detail::kFill},
      {"tf_op", Detail::kOperation},
      {"level 0", Detail::kOperation},
      {"allocator_name", Detail::kAllocator},
      {"bytes_allocated", Detail::kBytesInUse},
      {"allocation_bytes", Detail::kBytes},
  });
  const auto* found = std::ranges::find(kNames, name, &decltype(kNames)::value_type::first);
  return found == kNames.end() ? Detail::kNone : found->second;
}

void SetDetail(Detail detail, std::string_view text, std::optional<int64_t> number,
               Details& details) {
  if (!number) number = IntegerIn(text);
  if (detail == Detail::kStep) details.step = number;
  if (detail == Detail::kCorrelation) details.correlation = number.value_or(details.correlation);
  if (detail == Detail::kKernel) details.is_kernel = true;
  if (detail == Detail::kCopy) details.is_copy = true;
  if (detail == Detail::kFill) details.is_fill = true;
  if (detail == Detail::kOperation) details.operation = text;
  if (detail == Detail::kAllocator) details.allocator = text;
  if (detail == Detail::kBytesInUse) details.bytes_in_use = number;
  if (detail == Detail::kBytes) details.bytes = number.value_or(0);
}

void Capture::Add(const Line& line, Period period, std::string_view name, const Details& details) {
  if (line.kind == Line::Kind::kOther) return;
  if (line.kind == Line::Kind::kHost) {
    AddToHost(line, period, name, details);
  } else if (line.kind == Line::Kind::kDeviceSteps) {
    const auto step = details.step ? details.step : IntegerIn(name.substr(name.rfind(' ') + 1));
    if (step && device_steps_.size() < profiles::Timeline::kMostSteps) {
      device_steps_.push_back({period, *step});
    }
  } else {
    timeline.AddDevice(period, name, line.track,
                       line.kind == Line::Kind::kGpuStream ? OnGpu(name, details) : OnTpu(name),
                       details.correlation);
    if (details.operation.empty()) return;
    const uint32_t number = operation_names_.Number(details.operation);
    if (number == device_operations_.size()) {
      device_operations_.push_back({std::string(details.operation), 0, 0});
    }
    Cost& cost = device_operations_[number];
    cost.count += 1;
    cost.self_us = cost.total_us += Microseconds(period.length());
  }
}

void Capture::AddToHost(const Line& line, Period period, std::string_view name,
                        const Details& details) {
  if (details.step) {
    timeline.AddStep({period, *details.step, ModeOfStep(name)});
    return;
  }
  InputRole input = name.starts_with("Iterator::") ? InputRole::kProduces : InputRole::kNone;
  if (name.starts_with("IteratorGetNext")) input = InputRole::kWaits;
  timeline.AddHost(period, name, line.track,
                   name.starts_with('$') ? Activity::kPython : Activity::kOperation, input);
  if (details.correlation != profiles::kNoCorrelation) {
    timeline.AddLaunch(details.correlation, period.start);
  }
  // The host has several allocators, whose levels do not add up to anything.
  const std::string device =
      details.allocator.starts_with("GPU_") ? NumberAfter(details.allocator, "GPU_") : "";
  if (details.bytes_in_use && !device.empty()) {
    timeline.AddAllocation(period.start, name == "MemoryAllocation" ? details.bytes : 0,
                           *details.bytes_in_use, line.track, device);
  }
}

Profile Capture::Analyse() {
  if (timeline.steps.empty()) {
    timeline.steps = std::move(device_steps_);
    timeline.steps_on_device = true;
  }
  Profile profile = profiles::Analyse(timeline);
  profile.remarks = std::move(remarks);
  CostTables& costs = profile.costs;
  // These profilers draw Python's calls on the same lines as the operations.
  std::ranges::copy(costs[CostTable::kPython], std::back_inserter(costs[CostTable::kOps]));
  for (Cost& operation : device_operations_) {
    const size_t colon = std::min(operation.name.rfind(':'), operation.name.size());
    std::string type = operation.name.substr(std::min(colon + 1, operation.name.size()));
    operation.name.resize(colon);
    if (type.empty()) type = operation.name.substr(operation.name.rfind('/') + 1);
    profiles::AddDeviceNode(std::move(operation), type, costs);
  }
  return profile;
}

}  // namespace trainrules::tf_profile
