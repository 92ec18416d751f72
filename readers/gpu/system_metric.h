#pragma once

#include <string>

#include "readers/reader.h"

namespace trainrules {

// One series of an experiment tracker's system monitor. Its samples have times and no steps.
//
// Trackers put a GPU's number in the name and have units of their own. Except in a dump, GPU
// utilization and memory take nvidia-smi's names and units, so that rules can compare devices.
class SystemMetric {
 public:
  enum class Role : uint8_t { kOther, kGpuUtilization, kGpuMemory };

  struct Meaning {
    SeriesKey key;
    Role role = Role::kOther;
    double bytes_per_unit = 1;  // Of kGpuMemory.
  };

  SystemMetric(Meaning meaning, const ReadContext& context)
      : meaning_(std::move(meaning)), context_(context) {}

  // Who uses the GPU, where the tracker says.
  enum class User : uint8_t { kUnknown, kThisJob, kNotThisJob };
  void Add(double value, double time, Batch& batch, User user = User::kUnknown);

  const Meaning& meaning() const { return meaning_; }

 private:
  const Series& Intern() const;

  Meaning meaning_;
  const ReadContext& context_;
  const Series* series_ = nullptr;
  bool has_worked_ = false;
};

}  // namespace trainrules
