#include "readers/profiles/device_time.h"

#include <algorithm>
#include <ranges>

#include "model/device_work.h"
#include "model/text.h"
#include "readers/io/storage.h"
#include "readers/profiles/culprits.h"

namespace trainrules::profiles {
namespace {

using Work = std::ranges::subrange<std::deque<DeviceInterval>::iterator>;

// Sorts the work by device and then by `time`, and returns each device's part, by name.
template <typename Time>
std::vector<Work> SplitByDevice(Timeline& timeline, Time time) {
  std::deque<DeviceInterval>& work = timeline.work;
  std::sort(work.begin(), work.end(), [&](const DeviceInterval& a, const DeviceInterval& b) {
    return std::pair(a.track, a.*time) < std::pair(b.track, b.*time);
  });
  std::vector<Work> parts;
  for (auto begin = work.begin(); begin != work.end(); begin = parts.back().end()) {
    parts.emplace_back(
        begin, std::ranges::upper_bound(begin, work.end(), begin->track, {}, &Interval::track));
  }
  std::ranges::sort(parts, [&](const Work& a, const Work& b) {
    return NaturalLess(timeline.devices[a.front().track], timeline.devices[b.front().track]);
  });
  return parts;
}

// `work` is in the order of its starts.
Figures Measure(const Work& work) {
  WorkMeter meter;
  for (const Interval& interval : work) meter.Add(interval);
  return meter.Read();
}

Nanos LastEnd(const Work& work, Nanos at_least) {
  for (const Interval& interval : work) at_least = std::max(at_least, interval.end);
  return at_least;
}

void TallyKernels(const Timeline& timeline, std::vector<Cost>& costs) {
  std::vector<std::pair<double, double>> by_name(timeline.names.size());
  for (const Interval& interval : timeline.work) {
    by_name[interval.name].first += 1;
    by_name[interval.name].second += static_cast<double>(interval.length());
  }
  for (size_t name = 0; name < by_name.size(); ++name) {
    const auto [count, nanos] = by_name[name];
    if (count > 0) costs.push_back({timeline.names[name], count, nanos / 1000});
  }
}

// Work without a recorded launch counts as launched when it starts.
void FindLaunches(Timeline& timeline) {
  std::deque<Launch> launches = std::move(timeline.launches);
  if (timeline.steps_on_device) launches.clear();
  std::sort(launches.begin(), launches.end(), [](const Launch& a, const Launch& b) {
    return std::pair(a.correlation, a.time) < std::pair(b.correlation, b.time);
  });
  for (DeviceInterval& work : timeline.work) {
    const auto launch = std::ranges::lower_bound(launches, work.launch, {}, &Launch::correlation);
    const bool found = launch != launches.end() && launch->correlation == work.launch;
    work.launch = found ? launch->time : work.start;
  }
}

void BlameKernels(const Work& work, const Dictionary& names, StepProfile& row) {
  Tally kernels;
  Tally collectives;
  Tally short_kernels;
  for (const Interval& interval : work) {
    if (!IsKernel(interval)) continue;
    (interval.activity == Activity::kKernel ? kernels : collectives)[interval.name] +=
        static_cast<double>(interval.length());
    if (interval.length() < kShortKernel) short_kernels[interval.name] += 1;
  }
  const double nanos = row.figures[Figure::kTime] * 1000;
  NameCulprits(Culprit::Kind::kKernel, kernels, names, nanos, row.culprits);
  NameCulprits(Culprit::Kind::kCollective, collectives, names, nanos, row.culprits);
  NameCulprits(Culprit::Kind::kShortKernel, short_kernels, names, row.figures[Figure::kKernelCount],
               row.culprits);
}

// The host can run ahead, so on the device a step begins when the earlier work is done, and ends
// when its own is.
std::vector<StepProfile> MeasureSteps(const Work& work, const Timeline& timeline,
                                      const std::vector<Period>& steps) {
  std::vector<StepProfile> rows;
  Nanos done = -kLatestNanos;
  auto next = work.begin();
  const auto launched_before = [&](Nanos time) {
    const auto begin = next;
    next = std::ranges::lower_bound(begin, work.end(), time, {}, &DeviceInterval::launch);
    return Work(begin, next);
  };
  for (const Period& step : steps) {
    const Nanos begins = LastEnd(launched_before(step.start), std::max(done, step.start));
    const Work own = launched_before(step.end);
    std::ranges::sort(own, {}, &Period::start);
    done = LastEnd(own, std::max(begins, step.end));
    StepProfile& row = rows.emplace_back(
        StepProfile{.device = timeline.devices[work.front().track], .figures = Measure(own)});
    row.figures[Figure::kTime] = std::max(Microseconds(done - begins), row.figures[Figure::kBusy]);
    BlameKernels(own, timeline.names, row);
  }
  return rows;
}

}  // namespace

TimeSet AnalyseDevices(Timeline& timeline, Profile& profile) {
  std::vector<Period> busy;
  busy.reserve(timeline.work.size());
  for (const Work& work : SplitByDevice(timeline, &Period::start)) {
    const std::string& name = timeline.devices[work.front().track];
    DeviceProfile& device = profile.devices.emplace_back(
        DeviceProfile{name, timeline.device_models[name], Measure(work)});
    const Nanos first = work.front().start;
    device.figures[Figure::kTime] = Microseconds(LastEnd(work, first) - first);
    for (const Interval& interval : work) {
      if (!IsKernel(interval)) {
        ++(interval.activity == Activity::kFill ? device.fill_count : device.copy_count);
      }
      busy.push_back({interval.start, interval.end});
    }
  }
  TallyKernels(timeline, profile.costs[CostTable::kKernels]);
  return TimeSet(std::move(busy));
}

std::vector<std::vector<StepProfile>> AnalyseDeviceSteps(Timeline& timeline,
                                                         const std::vector<Period>& steps) {
  constexpr size_t kMostRows = 1'000'000;
  std::vector<std::vector<StepProfile>> devices;
  if (steps.empty()) return devices;
  FindLaunches(timeline);
  for (const Work& work : SplitByDevice(timeline, &DeviceInterval::launch)) {
    if (std::ranges::none_of(work, IsKernel)) continue;
    if ((devices.size() + 1) * steps.size() > kMostRows) {
      throw ReadError("the profile has over a million steps on all devices; profile fewer steps");
    }
    devices.push_back(MeasureSteps(work, timeline, steps));
  }
  return devices;
}

}  // namespace trainrules::profiles
