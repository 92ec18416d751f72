#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "model/interval.h"
#include "model/sample.h"

namespace trainrules::cupti {

// For the order of events and for timers. Periods are on CUPTI's own clock.
using Clock = std::chrono::steady_clock;

inline double Seconds(Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline double UnixTime() { return Seconds(std::chrono::system_clock::now().time_since_epoch()); }

// CUPTI numbers a process's CUDA calls in their order, and calls that the correlation id.
using CallNumber = uint32_t;
inline constexpr CallNumber kNoCall = 0;

// A kernel, copy or fill. Its track is its device.
struct Work : Interval {
  CallNumber launch = kNoCall;
  bool is_in_counted_step = false;
};

// What has come from CUPTI since the last look.
struct Delivery {
  std::vector<Work> work;
  std::vector<std::string> new_names;  // They are numbered on from those of earlier deliveries.
  uint64_t dropped = 0;
  // All the work that was launched before this has been delivered or dropped.
  Clock::time_point complete_until;
};

// The end of one step, and so the start of the next.
struct Boundary {
  int64_t step = kNoStep;  // kNoStep for a slice of time, where the trainer marks no steps.
  Nanos time = 0;
  CallNumber call = kNoCall;
  Clock::time_point taken;
  double unix_time = 0;
  bool is_warm_up = false;
  bool knows_loader = false;
  std::vector<Period> loads;  // The step's waits for its batch.
};

}  // namespace trainrules::cupti
