#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/interval.h"
#include "model/profile.h"

namespace trainrules::profiles {

// Numbers texts from 0, in the order in which they come.
class Dictionary {
 public:
  // `what` is for the ReadError past `most` texts, or past 256 MiB of them.
  Dictionary(std::string_view what, size_t most) : what_(what), most_(most) {}

  uint32_t Number(std::string_view text);
  const std::string& operator[](size_t number) const { return texts_[number]; }
  size_t size() const { return texts_.size(); }

 private:
  std::string_view what_;
  size_t most_;
  size_t bytes_ = 0;
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, uint32_t> numbers_;
};

inline constexpr int64_t kNoCorrelation = -1;

struct DeviceInterval : Interval {
  int64_t launch = kNoCorrelation;  // The correlation id, until analysis makes it the call's time.
};

struct Launch {
  int64_t correlation = 0;
  Nanos time = 0;
};

struct StepMark : Period {
  int64_t step = kNoStep;
  Mode mode = Mode::kNone;
};

struct Allocation {
  Nanos time = 0;
  int64_t bytes = 0;  // Negative where memory is freed.
  int64_t in_use = 0;
  uint16_t thread = 0;
  uint16_t device = 0;
};

// The events of one capture of one worker, in any order. Profilers do not sort them, so all are
// kept, at 24 to 40 bytes each, in deques, which grow without a second copy.
struct Timeline {
  static constexpr size_t kMostEvents = 100'000'000;
  static constexpr size_t kMostSteps = 100'000;

  // These throw ReadError past a limit. `thread` is any text that tells the threads apart.
  void AddHost(Period period, std::string_view name, std::string_view thread, Activity activity,
               InputRole input = InputRole::kNone);
  void AddDevice(Period period, std::string_view name, std::string_view device, Activity activity,
                 int64_t correlation = kNoCorrelation);
  void AddLaunch(int64_t correlation, Nanos time);
  void AddStep(StepMark step);
  // The host's memory has an empty `device`.
  void AddAllocation(Nanos time, int64_t bytes, int64_t in_use, std::string_view thread,
                     std::string_view device);
  void AddFloatOps(std::string_view name, double count);

  std::optional<Nanos> unix_base;  // The Unix time of 0.
  bool steps_on_device = false;    // Work then belongs to the step that it runs in.
  bool device_hidden = false;      // A device worked, and what it did is not recorded.
  std::map<std::string, std::string> device_models;

  Dictionary names{"names of operations", 2'000'000};
  Dictionary threads{"threads", UINT16_MAX};
  Dictionary devices{"devices", 1024};
  std::deque<Interval> host;
  std::deque<DeviceInterval> work;
  std::deque<Launch> launches;
  std::deque<Allocation> allocations;
  std::vector<StepMark> steps;
  std::unordered_map<uint32_t, double> float_ops;  // By name.

 private:
  void Count();

  size_t events_ = 0;
};

// A kernel, or a collective if its name says so.
Activity KernelActivity(std::string_view name);
// A copy to the device if its name says so, or else a plain one.
Activity CopyActivity(std::string_view name);

// All of a profile but its path and worker. It uses the timeline up.
Profile Analyse(Timeline& timeline);

}  // namespace trainrules::profiles
