#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/baseline.h"

namespace trainrules {

// Keeps the course of one series in bounded memory. A restart drops what came after its step.
class CurveRecorder {
 public:
  void Add(const Sample& sample);

  // In at most `most_bins` bins of equal width.
  Curve Finish(size_t most_bins) const;

  // Neighbouring points. While the series is short, each holds those of one step.
  struct Cell {
    int64_t first_step = 0;
    int64_t last_step = 0;
    double count = 0;
    double step = 0;  // The mean, as are `mean` and `pace`.
    double mean = 0;
    double max = 0;
    double pace = 0;
    double paced_steps = 0;
    // One of its points, drawn by the lowest ticket, so that medians are of points and not of
    // means.
    double drawn = 0;
    uint64_t ticket = 0;
  };

  const std::vector<Cell>& cells() const { return cells_; }
  // `cells` must not be empty.
  static Bin Summarise(std::span<const Cell> cells);

 private:
  void Append(const Cell& cell);

  std::vector<Cell> cells_;
  int width_log2_ = 0;  // Of a cell, in steps.
  bool has_steps_ = true;
  uint64_t seen_ = 0;
  int64_t last_step_ = kNoStep;
  double last_time_ = kUnknown;  // Of the first point at that step.
};

}  // namespace trainrules
