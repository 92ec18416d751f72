#include <algorithm>
#include <tuple>

#include "readers/profiles/device_time.h"
#include "readers/profiles/host_time.h"
#include "readers/profiles/timeline.h"

namespace trainrules::profiles {
namespace {

// Several threads or devices may each mark the same step.
void OrderSteps(std::vector<StepMark>& marks) {
  std::ranges::sort(marks, {},
                    [](const StepMark& m) { return std::tuple(m.start, m.step, m.end); });
  std::vector<StepMark> steps;
  for (const StepMark& mark : marks) {
    if (!steps.empty() && steps.back().step == mark.step && steps.back().mode == mark.mode &&
        mark.start < steps.back().end) {
      steps.back().end = std::max(steps.back().end, mark.end);
    } else {
      steps.push_back(mark);
    }
  }
  marks = std::move(steps);
}

// No moment belongs to two steps.
std::vector<Period> PeriodsOf(const std::vector<StepMark>& steps) {
  std::vector<Period> periods;
  for (const StepMark& step : steps) {
    if (!periods.empty()) periods.back().end = std::min(periods.back().end, step.start);
    periods.push_back({step.start, step.end});
  }
  return periods;
}

TimeSet LoaderTime(const Timeline& timeline) {
  std::vector<Period> waits;
  for (const Interval& interval : timeline.host) {
    if (interval.input == InputRole::kWaits) waits.push_back({interval.start, interval.end});
  }
  return TimeSet(std::move(waits));
}

double UnixSeconds(const Timeline& timeline, Nanos time) {
  constexpr double kYear2001 = 1e9;  // Anything earlier counts from a boot or from the capture.
  if (!timeline.unix_base) return kUnknown;
  const double seconds = (Microseconds(*timeline.unix_base) + Microseconds(time)) / 1e6;
  return seconds > kYear2001 ? seconds : kUnknown;
}

void MeasureCapture(const Timeline& timeline, Profile& profile) {
  Period whole{kLatestNanos, -kLatestNanos};
  const auto widen = [&](const Period& period) {
    whole = {std::min(whole.start, period.start), std::max(whole.end, period.end)};
  };
  std::ranges::for_each(timeline.host, widen);
  std::ranges::for_each(timeline.work, widen);
  std::ranges::for_each(timeline.steps, widen);
  if (whole.end < whole.start) return;
  profile.duration_us = Microseconds(whole.length());
  profile.time = UnixSeconds(timeline, whole.end);
}

// For each device, the most that it held in each step, and last in the whole capture.
std::map<std::string, std::vector<double>> PeakMemory(const Timeline& timeline,
                                                      const std::vector<Period>& steps) {
  std::map<std::string, std::vector<double>> peaks;
  std::vector<double> held(timeline.devices.size(), kUnknown);
  const auto reach = [&](size_t device, size_t step) {
    auto& all =
        peaks.try_emplace(timeline.devices[device], steps.size() + 1, kUnknown).first->second;
    all[step] = IsKnown(all[step]) ? std::max(all[step], held[device]) : held[device];
  };
  auto next = timeline.allocations.begin();
  const auto advance = [&](Nanos until, size_t step) {
    for (; next != timeline.allocations.end() && next->time < until; ++next) {
      held[next->device] = static_cast<double>(next->in_use);
      reach(next->device, step);
      reach(next->device, steps.size());
    }
  };
  for (size_t step = 0; step < steps.size(); ++step) {
    advance(steps[step].start, steps.size());
    for (size_t device = 0; device < held.size(); ++device) {
      if (IsKnown(held[device])) reach(device, step);
    }
    advance(steps[step].end, step);
  }
  advance(INT64_MAX, steps.size());
  return peaks;
}

// A profiler that is stopped just after step() leaves a stump of a last step.
bool EndsInStump(const std::vector<Period>& steps, const std::vector<HostStep>& host) {
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    if (steps.back().length() >= steps[i].length() / 2 || 2 * host.back().events > host[i].events) {
      return false;
    }
  }
  return steps.size() > 1;
}

}  // namespace

Profile Analyse(Timeline& timeline) {
  Profile profile;
  MeasureCapture(timeline, profile);
  OrderSteps(timeline.steps);
  const std::vector<Period> steps = PeriodsOf(timeline.steps);
  std::sort(timeline.allocations.begin(), timeline.allocations.end(),
            [](const Allocation& a, const Allocation& b) {
              return std::pair(a.time, a.in_use) < std::pair(b.time, b.in_use);
            });
  const auto memory = PeakMemory(timeline, steps);

  const TimeSet loader = LoaderTime(timeline);
  const TimeSet waits = loader.Without(AnalyseDevices(timeline, profile));
  const std::vector<HostStep> host = AnalyseHost(timeline, steps, waits, profile.costs);
  std::vector<std::vector<StepProfile>> devices = AnalyseDeviceSteps(timeline, steps);
  if (devices.empty()) devices.emplace_back(steps.size());

  const bool ends_in_stump = EndsInStump(steps, host);
  for (size_t i = 0; i < steps.size(); ++i) {
    for (std::vector<StepProfile>& rows : devices) {
      // Devices mark their own steps, which need not be at the same time.
      if (timeline.steps_on_device && rows[i].figures[Figure::kKernelCount] == 0) continue;
      const StepMark& mark = timeline.steps[i];
      StepProfile& row = profile.steps.emplace_back(std::move(rows[i]));
      row.step = mark.step;
      row.mode = mark.mode;
      row.time = UnixSeconds(timeline, mark.end);
      row.duration_us = Microseconds(mark.length());
      row.cut_short = ends_in_stump && i + 1 == steps.size();
      Figures& figures = row.figures;
      if (!IsKnown(figures[Figure::kTime])) figures[Figure::kTime] = row.duration_us;
      if (memory.contains(row.device)) figures[Figure::kPeakMemory] = memory.at(row.device)[i];
      if (!loader.empty()) figures[Figure::kLoader] = Microseconds(loader.Within(steps[i]));
      if (!loader.empty() && !timeline.device_hidden) {
        const double idle = figures[Figure::kTime] - AddKnown(0, figures[Figure::kBusy]);
        figures[Figure::kInputWait] = std::min(Microseconds(waits.Within(steps[i])), idle);
      }
      const double nanos = figures[Figure::kTime] * 1000;
      NameCulprits(Culprit::Kind::kHostOperation, host[i].operations, timeline.names, nanos,
                   row.culprits);
      NameCulprits(Culprit::Kind::kInput, host[i].input, timeline.names, nanos, row.culprits);
    }
  }
  for (const auto& [device, peaks] : memory) profile.memory.push_back({device, peaks.back()});
  for (DeviceProfile& device : profile.devices) {
    if (memory.contains(device.device)) {
      device.figures[Figure::kPeakMemory] = memory.at(device.device).back();
    }
  }
  return profile;
}

}  // namespace trainrules::profiles
