#include "engine/baseline/recorder.h"

#include <algorithm>
#include <cmath>

namespace trainrules {
namespace {

using Cell = CurveRecorder::Cell;

constexpr size_t kMostCells = 512;

uint64_t Scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58'476D'1CE4'E5B9ULL;
  x = (x ^ (x >> 27)) * 0x94D0'49BB'1331'11EBULL;
  return x ^ (x >> 31);
}

void Absorb(Cell& cell, const Cell& later) {
  cell.last_step = later.last_step;
  cell.count += later.count;
  const double weight = later.count / cell.count;
  cell.step += weight * (later.step - cell.step);
  cell.mean = std::lerp(cell.mean, later.mean, weight);
  cell.max = std::max(cell.max, later.max);
  cell.paced_steps += later.paced_steps;
  if (later.paced_steps > 0) {
    cell.pace += later.paced_steps / cell.paced_steps * (later.pace - cell.pace);
  }
  if (later.ticket < cell.ticket) {
    cell.ticket = later.ticket;
    cell.drawn = later.drawn;
  }
}

}  // namespace

void CurveRecorder::Add(const Sample& sample) {
  if (seen_++ == 0) has_steps_ = sample.step != kNoStep;
  if (has_steps_ && sample.step == kNoStep) return;
  const int64_t step = has_steps_ ? sample.step : static_cast<int64_t>(seen_ - 1);
  const double value = IsKnown(sample.value) ? sample.value : StatisticOf(sample, Statistic::kL2);
  Cell cell{step, step, 1, static_cast<double>(step), value, value, 0, 0, value, Scramble(seen_)};
  if (step < last_step_) {
    while (!cells_.empty() && cells_.back().last_step >= step) cells_.pop_back();
  } else if (has_steps_ && step > last_step_ && IsFinite(sample.time - last_time_) &&
             sample.time >= last_time_) {
    cell.paced_steps = cell.step - static_cast<double>(last_step_);
    if (cell.paced_steps > 0) cell.pace = (sample.time - last_time_) / cell.paced_steps;
  }
  if (step != last_step_) last_time_ = sample.time;
  last_step_ = step;
  if (!IsFinite(value)) return;

  Append(cell);
  while (cells_.size() > kMostCells) {
    ++width_log2_;
    std::vector<Cell> narrow;
    narrow.swap(cells_);
    for (const Cell& one : narrow) Append(one);
  }
}

void CurveRecorder::Append(const Cell& cell) {
  if (!cells_.empty() &&
      cells_.back().first_step >> width_log2_ == cell.first_step >> width_log2_) {
    Absorb(cells_.back(), cell);
  } else {
    cells_.push_back(cell);
  }
}

Bin CurveRecorder::Summarise(std::span<const Cell> cells) {
  Cell all = cells.front();
  for (const Cell& cell : cells.subspan(1)) Absorb(all, cell);
  std::vector<double> drawn;
  drawn.reserve(cells.size());
  for (const Cell& cell : cells) drawn.push_back(cell.drawn);
  std::ranges::sort(drawn);
  return {all.step, all.mean,
          std::lerp(drawn[(drawn.size() - 1) / 2], drawn[drawn.size() / 2], 0.5), all.max,
          all.paced_steps > 0 ? all.pace : kUnknown};
}

Curve CurveRecorder::Finish(size_t most_bins) const {
  Curve curve{.has_steps = has_steps_};
  if (cells_.empty()) return curve;
  curve.first_step = cells_.front().first_step;
  curve.last_step = cells_.back().last_step;
  const auto bins = static_cast<double>(most_bins);
  const double length = cells_.back().step - cells_.front().step;
  const auto bin_of = [&](size_t cell) {
    if (cells_.size() <= most_bins) return static_cast<double>(cell);
    return std::min(std::floor((cells_[cell].step - cells_.front().step) / length * bins),
                    bins - 1);
  };
  for (size_t begin = 0, end = 1; begin < cells_.size(); begin = end++) {
    while (end < cells_.size() && bin_of(end) == bin_of(begin)) ++end;
    curve.bins.push_back(Summarise(std::span(cells_).subspan(begin, end - begin)));
  }
  for (const Cell& cell : cells_) curve.points += static_cast<uint64_t>(cell.count);
  return curve;
}

}  // namespace trainrules
