#include "engine/baseline/fields.h"

#include <algorithm>
#include <set>

namespace trainrules {
namespace {

double ExactValue(BaselineField field, const ExactPoint* point) {
  if (point == nullptr) return kUnknown;
  if (field == BaselineField::kValue) return point->value;
  const size_t index = static_cast<size_t>(field) - static_cast<size_t>(BaselineField::kMean);
  return IsKnown(point->statistics.at(index))
             ? point->statistics.at(index)
             : StatisticOfScalar(ExactPoint::kStatistics.at(index), point->value);
}

double EarliestEnd(const BaselineSeries& series) {
  double end = kInfinity;
  for (const Curve& curve : series.curves) {
    if (!curve.has_steps || curve.bins.empty()) continue;
    end = std::min(end, static_cast<double>(curve.last_step));
  }
  return IsFinite(end) ? end : kUnknown;
}

// The namesakes of all workers and devices.
struct Measure {
  const BaselineSeries* first = nullptr;
  std::set<uint32_t> runs;
  bool is_present = false;
};

std::vector<Measure> MeasuresOf(const Baseline& baseline,
                                const std::vector<const Series*>& present) {
  std::set<const BaselineSeries*> found;
  for (const Series* series : present) {
    if (const auto same = baseline.Namesakes(*series); !same.empty()) found.insert(same.data());
  }
  std::vector<Measure> measures;
  for (const BaselineSeries& one : baseline.series) {
    if (measures.empty() || !AreNamesakes(measures.back().first->series, one.series)) {
      measures.push_back({.first = &one, .is_present = found.contains(&one)});
    }
    for (const Curve& curve : one.curves) measures.back().runs.insert(curve.run);
  }
  return measures;
}

}  // namespace

double ValueOf(BaselineField field, const BaselineSeries* counterpart, int64_t step) {
  if (counterpart == nullptr) return kUnknown;
  if (field == BaselineField::kMissing) return 0;
  if (field == BaselineField::kRuns) return static_cast<double>(counterpart->curves.size());
  if (field == BaselineField::kLastStep) return EarliestEnd(*counterpart);
  if (step == kNoStep) return kUnknown;
  if (field <= BaselineField::kMax) return ExactValue(field, counterpart->ExactAt(step));
  const BandPoint band = counterpart->BandAt(static_cast<double>(step));
  if (field == BaselineField::kUsual) return band.centre;
  if (field == BaselineField::kSpread) return band.spread;
  return field == BaselineField::kLow ? band.low : band.high;
}

std::vector<const BaselineSeries*> MissingSeries(const Baseline& baseline,
                                                 const std::vector<const Series*>& present) {
  std::vector<Measure> measures = MeasuresOf(baseline, present);
  // By run: how many measures it shares with this one, and how few others it has.
  std::vector<std::pair<int, int>> likeness(baseline.runs.size());
  for (const Measure& measure : measures) {
    for (const uint32_t run : measure.runs) {
      measure.is_present ? ++likeness[run].first : --likeness[run].second;
    }
  }
  std::vector<const BaselineSeries*> missing;
  if (likeness.empty()) return missing;
  const auto best = std::ranges::max(likeness);
  for (uint32_t run = 0; run < likeness.size(); ++run) {
    if (likeness[run] != best) continue;
    std::erase_if(measures, [run](const Measure& one) { return !one.runs.contains(run); });
  }
  for (const Measure& measure : measures) {
    if (!measure.is_present) missing.push_back(measure.first);
  }
  return missing;
}

}  // namespace trainrules
