#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/profiles/timeline.h"

namespace trainrules::tf_profile {

// What one line of events, on the host or on a device, stands for.
struct Line {
  enum class Kind : uint8_t { kOther, kHost, kGpuStream, kTpuOperations, kDeviceSteps };

  // From the names of its plane and of itself. Lines that repeat the time of others are kOther.
  static Line Named(std::string_view plane, std::string_view line, std::string thread);

  Kind kind = Kind::kOther;
  std::string track;  // The thread or the device.
};

// What the analysis uses of an event's statistics.
struct Details {
  std::optional<int64_t> step;
  int64_t correlation = profiles::kNoCorrelation;
  bool is_kernel = false;
  bool is_copy = false;
  bool is_fill = false;
  std::string_view operation;  // That a kernel is a part of.
  std::string_view allocator;
  std::optional<int64_t> bytes_in_use;
  int64_t bytes = 0;
};

enum class Detail : uint8_t {
  kNone,
  kStep,
  kCorrelation,
  kKernel,
  kCopy,
  kFill,
  kOperation,
  kAllocator,
  kBytesInUse,
  kBytes,
};

Detail DetailNamed(std::string_view name);
// A statistic is a number in one file and text in the next.
void SetDetail(Detail detail, std::string_view text, std::optional<int64_t> number,
               Details& details);

// The events of TensorFlow's or JAX's profiler on one host, from whichever file holds them.
class Capture {
 public:
  void Add(const Line& line, Period period, std::string_view name, const Details& details);
  // Uses the events up.
  Profile Analyse();

  profiles::Timeline timeline;
  std::string host;  // If the file records it.
  std::vector<std::string> remarks;
  bool is_read = false;
  bool is_whole = true;

 private:
  void AddToHost(const Line& line, Period period, std::string_view name, const Details& details);

  std::vector<profiles::StepMark> device_steps_;
  profiles::Dictionary operation_names_{"names of operations", 2'000'000};
  std::vector<Cost> device_operations_;  // By the number of the name.
};

}  // namespace trainrules::tf_profile
