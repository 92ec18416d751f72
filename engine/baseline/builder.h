#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/baseline/recorder.h"

namespace trainrules {

// What a baseline keeps of one run, in bounded memory.
class RunRecord {
 public:
  static constexpr size_t kMostExactPoints = 1'000'000;  // Of all series together.

  // Past `exact_points` of one series, it keeps the first few and evenly spaced later ones.
  RunRecord(std::string name, size_t exact_points)
      : name_(std::move(name)), exact_points_(exact_points) {}

  void Feed(std::span<const Sample> samples);
  // Makes it the baseline's next run.
  void AddTo(Baseline& baseline) const;

 private:
  struct Track {
    Series series;
    CurveRecorder curve;
    std::vector<ExactPoint> exact;
    int64_t step = kNoStep;
    uint64_t steps = 0;
    uint64_t stride = 1;
    bool is_used = false;
  };

  void AddExact(Track& track, const Sample& sample);
  void Thin(Track& track);

  std::string name_;
  size_t exact_points_;
  size_t exact_total_ = 0;
  std::vector<Track> tracks_;  // By the series' index.
};

// Drops each curve that ends before half of its series' usual length, since all would be compared
// only as far as it goes. Returns the names of their runs.
std::set<std::string> DropShortCurves(Baseline& baseline);

}  // namespace trainrules
