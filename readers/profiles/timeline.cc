#include "readers/profiles/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/device_work.h"
#include "model/format.h"
#include "readers/io/storage.h"

namespace trainrules::profiles {
namespace {

[[noreturn]] void Refuse(std::string_view amount) {
  throw ReadError(fmt::format("the profile has over {}; profile fewer steps", amount));
}

template <size_t N>
bool ContainsAny(std::string_view name, const std::array<std::string_view, N>& parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

}  // namespace

uint32_t Dictionary::Number(std::string_view text) {
  constexpr size_t kMostBytes = 256 << 20;
  if (const auto known = numbers_.find(text); known != numbers_.end()) return known->second;
  if (texts_.size() == most_) Refuse(FormatCount(most_, what_, what_));
  bytes_ += text.size();
  if (bytes_ > kMostBytes) Refuse(fmt::format("256 MiB of {}", what_));
  const auto number = static_cast<uint32_t>(texts_.size());
  numbers_.emplace(texts_.emplace_back(text), number);
  return number;
}

void Timeline::Count() {
  if (++events_ > kMostEvents) Refuse(FormatCount(kMostEvents, "event"));
}

void Timeline::AddHost(Period period, std::string_view name, std::string_view thread,
                       Activity activity, InputRole input) {
  Count();
  host.push_back(
      {period, names.Number(name), static_cast<uint16_t>(threads.Number(thread)), activity, input});
}

void Timeline::AddDevice(Period period, std::string_view name, std::string_view device,
                         Activity activity, int64_t correlation) {
  Count();
  work.push_back(
      {{period, names.Number(name), static_cast<uint16_t>(devices.Number(device)), activity},
       correlation});
}

void Timeline::AddLaunch(int64_t correlation, Nanos time) {
  Count();
  launches.push_back({correlation, time});
}

void Timeline::AddStep(StepMark step) {
  if (steps.size() == kMostSteps) Refuse(FormatCount(kMostSteps, "step"));
  steps.push_back(step);
}

void Timeline::AddAllocation(Nanos time, int64_t bytes, int64_t in_use, std::string_view thread,
                             std::string_view device) {
  Count();
  allocations.push_back({time, bytes, in_use, static_cast<uint16_t>(threads.Number(thread)),
                         static_cast<uint16_t>(devices.Number(device))});
}

void Timeline::AddFloatOps(std::string_view name, double count) {
  float_ops[names.Number(name)] += count;
}

Activity KernelActivity(std::string_view name) {
  return IsCollective(name) ? Activity::kCollective : Activity::kKernel;
}

Activity CopyActivity(std::string_view name) {
  constexpr std::array<std::string_view, 3> kToDevice = {"HtoD", "H2D", "HostToDevice"};
  return ContainsAny(name, kToDevice) ? Activity::kCopyToDevice : Activity::kCopy;
}

}  // namespace trainrules::profiles
