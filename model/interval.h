#pragma once

#include <cstdint>
#include <vector>

namespace trainrules {

// Nanoseconds on a profile's own clock. A double would hold a Unix time only to 0.25 us.
using Nanos = int64_t;

// Readers refuse times beyond these, so that no sum or difference of two overflows.
inline constexpr Nanos kLatestNanos = 4'000'000'000'000'000'000;
inline constexpr Nanos kLongestNanos = 100'000'000'000'000'000;

constexpr double Microseconds(Nanos nanos) { return static_cast<double>(nanos) / 1000; }

struct Period {
  Nanos start = 0;
  Nanos end = 0;

  Nanos length() const { return end - start; }
};

enum class Activity : uint8_t {
  // On a thread of the host, where they nest.
  kOperation,
  kLabel,  // A name for a stretch of the program, such as "forward".
  kCall,   // Of the device's API.
  kPython,
  // On a device, where they overlap.
  kKernel,
  kCollective,  // Its time includes the wait for its peers, so it is not useful work.
  kCopyToDevice,
  kCopy,
  kFill,
};

enum class InputRole : uint8_t {
  kNone,
  kWaits,     // The training loop waits for a batch.
  kProduces,  // A stage of the input pipeline, which may run ahead of the loop.
};

// What every profiler's events become. Millions are kept, hence the numbers in place of names.
struct Interval : Period {
  uint32_t name = 0;
  uint16_t track = 0;  // The thread or the device.
  Activity activity = Activity::kOperation;
  InputRole input = InputRole::kNone;
};

// The length of the union of periods that are added in the order of their starts.
class UnionLength {
 public:
  void Add(Period period);
  Nanos length() const { return length_; }

 private:
  Nanos reached_ = -kLatestNanos;
  Nanos length_ = 0;
};

// The time that any of some periods covers.
class TimeSet {
 public:
  TimeSet() = default;
  explicit TimeSet(std::vector<Period> periods);

  Nanos Within(Period period) const;
  // The parts that `other` does not cover.
  TimeSet Without(const TimeSet& other) const;
  bool empty() const { return periods_.empty(); }

 private:
  Nanos Before(Nanos time) const;

  std::vector<Period> periods_;  // In order, and apart.
  std::vector<Nanos> earlier_;   // For each, the length of those before it.
};

}  // namespace trainrules
