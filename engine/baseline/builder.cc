#include "engine/baseline/builder.h"

#include <algorithm>

#include "engine/baseline/comparison.h"

namespace trainrules {
namespace {

// Runs that differ at all mostly do so from their start.
constexpr size_t kAlwaysKept = 8;

bool AreSame(const ExactPoint& a, const ExactPoint& b) {
  const auto bits = [](double number) { return std::bit_cast<uint64_t>(number); };
  return bits(a.value) == bits(b.value) &&
         std::ranges::equal(a.statistics, b.statistics, {}, bits, bits);
}

bool AgreesWith(const BaselineSeries& series, const std::vector<ExactPoint>& points) {
  return std::ranges::all_of(points, [&](const ExactPoint& point) {
    const ExactPoint* other = series.ExactAt(point.step);
    return other == nullptr || AreSame(point, *other);
  });
}

}  // namespace

void RunRecord::Feed(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    if (sample.series->index >= tracks_.size()) tracks_.resize(sample.series->index + 1);
    Track& track = tracks_[sample.series->index];
    if (!std::exchange(track.is_used, true)) track.series = *sample.series;
    track.curve.Add(sample);
    if (sample.step != kNoStep) AddExact(track, sample);
  }
  while (exact_total_ > kMostExactPoints && exact_points_ > 2 * kAlwaysKept) {
    exact_points_ /= 2;
    for (Track& track : tracks_) Thin(track);
  }
}

void RunRecord::AddExact(Track& track, const Sample& sample) {
  std::vector<ExactPoint>& exact = track.exact;
  if (std::exchange(track.step, sample.step) == sample.step) return;
  for (; !exact.empty() && exact.back().step >= sample.step; --exact_total_) exact.pop_back();
  if (exact.size() >= kAlwaysKept && ++track.steps % track.stride != 0) return;
  ExactPoint point{sample.step, sample.value};
  for (size_t i = 0; i < point.statistics.size() && !IsKnown(sample.value); ++i) {
    point.statistics.at(i) = StatisticOf(sample, ExactPoint::kStatistics.at(i));
  }
  exact.push_back(point);
  ++exact_total_;
  Thin(track);
}

void RunRecord::Thin(Track& track) {
  std::vector<ExactPoint>& exact = track.exact;
  while (exact.size() > std::max(exact_points_, 2 * kAlwaysKept)) {
    size_t kept = kAlwaysKept;
    for (size_t i = kAlwaysKept + 1; i < exact.size(); i += 2) exact[kept++] = exact[i];
    exact_total_ -= exact.size() - kept;
    exact.resize(kept);
    track.stride *= 2;
  }
}

void RunRecord::AddTo(Baseline& baseline) const {
  const auto run = static_cast<uint32_t>(baseline.runs.size());
  baseline.runs.push_back(name_);
  std::vector<const Track*> tracks;
  for (const Track& track : tracks_) {
    if (track.is_used) tracks.push_back(&track);
  }
  std::ranges::sort(tracks, ComesBefore, &Track::series);

  std::vector<BaselineSeries> added;
  for (size_t first = 0, i = 0; i < tracks.size(); ++i) {
    const Track& track = *tracks[i];
    if (!AreNamesakes(tracks[first]->series, track.series)) first = i;
    Curve curve = track.curve.Finish(BinsFor(track.series));
    curve.run = run;
    // Host names differ from run to run, so workers and devices are paired in their order.
    const std::span<const BaselineSeries> namesakes = baseline.Namesakes(track.series);
    if (i - first >= namesakes.size()) {
      added.push_back({track.series, {std::move(curve)}, track.exact});
      continue;
    }
    BaselineSeries& known = baseline.series[&namesakes[i - first] - baseline.series.data()];
    known.curves.push_back(std::move(curve));
    if (!AgreesWith(known, track.exact)) known.exact = {};
  }
  std::ranges::move(added, std::back_inserter(baseline.series));
  std::ranges::stable_sort(baseline.series, ComesBefore, &BaselineSeries::series);
}

std::set<std::string> DropShortCurves(Baseline& baseline) {
  std::set<std::string> runs;
  for (BaselineSeries& series : baseline.series) {
    std::vector<int64_t> ends;
    for (const Curve& curve : series.curves) {
      if (curve.has_steps && !curve.bins.empty()) ends.push_back(curve.last_step);
    }
    // A profile is of a few steps, taken anywhere in its run.
    if (ends.empty() || series.series.In("profile")) continue;
    std::ranges::sort(ends);
    std::erase_if(series.curves, [&](const Curve& curve) {
      const bool is_short =
          curve.has_steps && !curve.bins.empty() && curve.last_step < ends[ends.size() / 2] / 2;
      if (is_short) runs.insert(baseline.runs[curve.run]);
      return is_short;
    });
  }
  return runs;
}

}  // namespace trainrules
