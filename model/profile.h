#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/sample.h"

namespace trainrules {

// What is measured of a step, or of a device's whole capture. Times are in microseconds.
// kCompute + kExposedCommunication + kCopy = kBusy, and kBusy + kInputWait <= kTime.
enum class Figure : uint8_t {
  kBusy,
  kCompute,
  kCommunication,
  kExposedCommunication,  // While nothing computes.
  kCopy,                  // Copies and fills while no kernel runs.
  kCopyToDevice,          // The part of kCopy that comes from the host.
  kLoader,                // The host waits for a batch.
  kInputWait,             // The part of kLoader in which the worker's devices are idle.
  kKernelCount,
  kKernelMedian,
  kPeakMemory,  // Bytes.
  kTime,        // Last, so that a rule that selects it finds the step's other figures.
};

inline constexpr size_t kFigureCount = static_cast<size_t>(Figure::kTime) + 1;

struct FigureInfo {
  Figure figure;
  std::string_view key;     // In JSON. It ends in "_us" for a time.
  std::string_view series;  // Which holds a time in seconds.
};

std::span<const FigureInfo> AllFigures();

class Figures {
 public:
  Figures() { values_.fill(kUnknown); }

  double operator[](Figure which) const { return values_[static_cast<size_t>(which)]; }
  double& operator[](Figure which) { return values_[static_cast<size_t>(which)]; }

 private:
  std::array<double, kFigureCount> values_{};
};

// One of the few operations that weigh most in a step, in one respect.
struct Culprit {
  enum class Kind : uint8_t { kHostOperation, kInput, kKernel, kCollective, kShortKernel };

  Kind kind = Kind::kHostOperation;
  std::string name;
  double share = 0;  // Of the step's time; for kShortKernel, of its kernels.
};

struct StepProfile {
  int64_t step = kNoStep;
  Mode mode = Mode::kNone;
  std::string device;      // Empty where none ran a kernel, or the format does not tell them apart.
  double time = kUnknown;  // Unix seconds at its end.
  double duration_us = kUnknown;  // On the host. Figure::kTime goes on until the device is done.
  bool cut_short = false;         // The profiler stopped in it, so it is listed and not judged.
  Figures figures;
  std::vector<Culprit> culprits;
};

struct DeviceProfile {
  std::string device;
  std::string model;
  Figures figures;  // kTime is from its first start to its last end.
  uint64_t copy_count = 0;
  uint64_t fill_count = 0;
};

struct MemoryPeak {
  std::string device;  // Empty for the host.
  double bytes = 0;
};

// What one operation, scope or piece of code took in a whole capture.
struct Cost {
  std::string name;
  double count = kUnknown;
  double total_us = kUnknown;
  double self_us = kUnknown;  // Without what it calls.
  double bytes = kUnknown;    // Allocated.
  double parameters = kUnknown;
  double float_ops = kUnknown;
};

enum class CostTable : uint8_t { kOps, kKernels, kOpTypes, kScopes, kCode, kPython };

inline constexpr size_t kCostTableCount = static_cast<size_t>(CostTable::kPython) + 1;

// Rows may come in any order, and those of one name are added up in the report.
class CostTables {
 public:
  const std::vector<Cost>& operator[](CostTable which) const {
    return tables_[static_cast<size_t>(which)];
  }
  std::vector<Cost>& operator[](CostTable which) { return tables_[static_cast<size_t>(which)]; }

 private:
  std::array<std::vector<Cost>, kCostTableCount> tables_;
};

// What one capture of one worker comes to. A format fills in the parts that it has.
struct Profile {
  std::string path;
  std::string worker;
  double duration_us = kUnknown;
  double time = kUnknown;  // Unix seconds at its end.
  std::vector<DeviceProfile> devices;
  std::vector<StepProfile> steps;  // In order; a row for each device.
  std::vector<MemoryPeak> memory;
  CostTables costs;
  std::vector<std::string> remarks;  // Sentences for the report, such as the profiler's verdict.
};

// The sum of those that are known.
constexpr double AddKnown(double a, double b) { return !IsKnown(a) ? b : (IsKnown(b) ? a + b : a); }

// A C++ kernel's name without its result, arguments and template arguments.
std::string ShortKernelName(std::string_view name);

}  // namespace trainrules
