#include "model/baseline.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "model/text.h"

namespace trainrules {
namespace {

auto WhatItMeasures(const Series& series) {
  return std::tie(series.name, series.label, series.mode, series.kind);
}

bool HasCourse(const Curve& curve) { return curve.has_steps && !curve.bins.empty(); }

}  // namespace

double Curve::At(double step, double Bin::*figure) const {
  if (bins.empty()) return kUnknown;
  const auto after = std::ranges::upper_bound(bins, step, {}, &Bin::step);
  if (after == bins.begin()) return bins.front().*figure;
  const Bin& before = *(after - 1);
  if (after == bins.end() || before.step == step) return before.*figure;
  if (!IsKnown(before.*figure) || !IsKnown(*after.*figure)) return kUnknown;
  return std::lerp(before.*figure, *after.*figure,
                   (step - before.step) / (after->step - before.step));
}

BandPoint BaselineSeries::BandAt(double step) const {
  BandPoint band{step, 0, kInfinity, -kInfinity};
  double count = 0;
  double squares = 0;
  for (const Curve& curve : curves) {
    if (!HasCourse(curve) || step < static_cast<double>(curve.first_step) ||
        step > static_cast<double>(curve.last_step)) {
      continue;
    }
    const double value = curve.At(step);
    const double from_old_centre = value - band.centre;
    band.centre += from_old_centre / ++count;
    squares += from_old_centre * (value - band.centre);
    band.low = std::min(band.low, value);
    band.high = std::max(band.high, value);
  }
  if (count > 1) band.spread = std::sqrt(squares / (count - 1));
  return count > 0 ? band : BandPoint{step};
}

std::vector<BandPoint> BaselineSeries::Band() const {
  const Curve* longest = nullptr;
  for (const Curve& curve : curves) {
    if (HasCourse(curve) && (longest == nullptr || curve.last_step > longest->last_step)) {
      longest = &curve;
    }
  }
  std::vector<BandPoint> band;
  if (longest == nullptr) return band;
  for (const Bin& bin : longest->bins) {
    if (const BandPoint point = BandAt(bin.step); IsKnown(point.centre)) band.push_back(point);
  }
  return band;
}

const ExactPoint* BaselineSeries::ExactAt(int64_t step) const {
  const auto found = std::ranges::lower_bound(exact, step, {}, &ExactPoint::step);
  return found != exact.end() && found->step == step ? &*found : nullptr;
}

std::span<const BaselineSeries> Baseline::Namesakes(const Series& series) const {
  const auto found = std::ranges::equal_range(
      this->series, WhatItMeasures(series), {},
      [](const BaselineSeries& one) { return WhatItMeasures(one.series); });
  return {found.begin(), found.end()};
}

const BaselineSeries* Baseline::Find(const Series& series) const {
  const std::span<const BaselineSeries> namesakes = Namesakes(series);
  for (const BaselineSeries& one : namesakes) {
    if (one.series.worker == series.worker && one.series.device == series.device) return &one;
  }
  return namesakes.empty() ? nullptr : &namesakes.front();
}

bool AreNamesakes(const Series& a, const Series& b) {
  return WhatItMeasures(a) == WhatItMeasures(b);
}

bool ComesBefore(const Series& a, const Series& b) {
  if (!AreNamesakes(a, b)) return WhatItMeasures(a) < WhatItMeasures(b);
  return a.worker != b.worker ? NaturalLess(a.worker, b.worker) : NaturalLess(a.device, b.device);
}

}  // namespace trainrules
