#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/sample.h"

namespace trainrules {

// Neighbouring finite points of one series in one run. A tensor's number is its l2.
struct Bin {
  double step = 0;  // Their mean step; for a series without steps, their mean position from 0.
  double mean = 0;
  double median = 0;
  double max = 0;
  double pace = kUnknown;  // Recorded seconds for each step.
};

// One series in one run, in a few dozen bins.
struct Curve {
  uint32_t run = 0;  // An index into Baseline::runs.
  bool has_steps = true;
  uint64_t points = 0;  // The finite ones, as are the first and the last.
  int64_t first_step = 0;
  int64_t last_step = 0;
  std::vector<Bin> bins;  // By step. Empty if no point was finite.

  // One figure of the bins: linear between them, and level beyond the outer ones.
  double At(double step, double Bin::*figure = &Bin::mean) const;
};

// A series' first point at one step, to the last digit.
struct ExactPoint {
  static constexpr std::array kStatistics = {Statistic::kMean, Statistic::kL2, Statistic::kMin,
                                             Statistic::kMax};

  int64_t step = 0;
  double value = kUnknown;
  std::array<double, kStatistics.size()> statistics = {kUnknown, kUnknown, kUnknown, kUnknown};
};

// Where the known-good runs lay at one step. All is unknown at a step that none reached.
struct BandPoint {
  double step = 0;
  double centre = kUnknown;  // The mean of the runs' smoothed curves.
  double low = kUnknown;     // The lowest of them.
  double high = kUnknown;
  double spread = kUnknown;  // Their standard deviation, which takes two runs.
};

struct BaselineSeries {
  Series series;
  std::vector<Curve> curves;      // One for each run that has the series.
  std::vector<ExactPoint> exact;  // By step. Empty unless all those runs agree on them.

  BandPoint BandAt(double step) const;
  // By step, for drawing. Empty for a series without steps.
  std::vector<BandPoint> Band() const;
  const ExactPoint* ExactAt(int64_t step) const;
};

// What known-good runs logged.
struct Baseline {
  std::vector<std::string> runs;       // Their names.
  std::vector<BaselineSeries> series;  // In the order of ComesBefore.

  // Those that measure the same on any worker and device.
  std::span<const BaselineSeries> Namesakes(const Series& series) const;
  // The namesake of the same worker and device or, since host names change, the first. Or null.
  const BaselineSeries* Find(const Series& series) const;
};

// Whether name, label, mode and kind are the same.
bool AreNamesakes(const Series& a, const Series& b);
// By those four, and then by worker and device.
bool ComesBefore(const Series& a, const Series& b);

}  // namespace trainrules
