#include "engine/baseline/comparison.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "engine/language/baseline_terms.h"

namespace trainrules {
namespace {

using Figure = ComparisonSpec::Figure;

// With fewer runs than this, the others are taken to have differed by the assumed spread.
constexpr double kEnoughRuns = 5;

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

double Bin::*MemberFor(Figure figure) {
  constexpr std::array kMembers = {&Bin::mean, &Bin::median, &Bin::max,
                                   &Bin::pace, &Bin::median, &Bin::median};
  return kMembers.at(static_cast<size_t>(figure));
}

// Other work on a machine only ever slows a job, so its speed shows in its best stretches.
bool IsOfSpeed(Figure figure) { return figure >= Figure::kPace; }

struct StepRange {
  double first = 0;
  double last = 0;

  static StepRange Of(const Curve& curve) {
    return {static_cast<double>(curve.first_step), static_cast<double>(curve.last_step)};
  }
  StepRange Part(const ComparisonSpec& spec) const {
    return {std::lerp(first, last, spec.from), std::lerp(first, last, spec.to)};
  }
};

// The bins within a range or, if there are none, the last before its end.
std::span<const Bin> BinsIn(const Curve& curve, StepRange range) {
  const auto begin = std::ranges::lower_bound(curve.bins, range.first, {}, &Bin::step);
  const auto end = std::ranges::upper_bound(curve.bins, range.last, {}, &Bin::step);
  if (begin < end) return {begin, end};
  return {end == curve.bins.begin() ? end : end - 1, 1};
}

// Takes away the polynomial that fits best, so that a curve's own bend is not taken for noise.
void RemoveTrend(std::vector<double>& values) {
  const size_t terms = std::min<size_t>(values.size() / 4, 5);
  const auto remove = [](const std::vector<double>& direction, std::vector<double>& from) {
    const auto dot = [&](const std::vector<double>& other) {
      return std::inner_product(direction.begin(), direction.end(), other.begin(), 0.0);
    };
    const double share = dot(from) / dot(direction);
    for (size_t i = 0; i < from.size(); ++i) from[i] -= share * direction[i];
  };
  std::vector<std::vector<double>> basis;
  for (size_t degree = 0; degree < terms; ++degree) {
    std::vector<double> power(values.size());
    for (size_t i = 0; i < power.size(); ++i) power[i] = std::pow(i, degree);
    for (const std::vector<double>& lower : basis) remove(lower, power);
    remove(basis.emplace_back(std::move(power)), values);
  }
}

// The standard error of a curve's level over some of its bins, from its own roughness. Neighbours
// are correlated, so blocks of them are tried too, and the largest result counts.
double OwnNoise(const Curve& curve, std::span<const Bin> bins, double Bin::*member) {
  constexpr size_t kFewestBins = 20;
  constexpr size_t kFewestBlocks = 5;
  constexpr double kSigmasPerMedian = 1.4826 / 2.4495;  // A second difference has 6 variances.
  const auto end = static_cast<size_t>(&bins.back() - curve.bins.data()) + 1;
  std::vector<double> values;
  for (const Bin& bin :
       std::span(curve.bins)
           .first(end)
           .last(std::min(end, std::max(bins.size(), std::min(kFewestBins, end * 3 / 4))))) {
    if (IsKnown(bin.*member)) values.push_back(bin.*member);
  }
  RemoveTrend(values);
  double noise = 0;
  for (size_t block = 1; block <= bins.size() && values.size() >= kFewestBlocks * block;
       block *= 2) {
    const auto level = [&](size_t at) { return Mean(std::span(values).subspan(at, block)); };
    std::vector<double> bends;
    for (size_t at = 0; at + 3 * block <= values.size(); ++at) {
      bends.push_back(std::abs(level(at) - 2 * level(at + block) + level(at + 2 * block)));
    }
    const double blocks = static_cast<double>(bins.size()) / static_cast<double>(block);
    noise = std::max(noise, kSigmasPerMedian * Median(std::move(bends)) / std::sqrt(blocks));
  }
  return noise;
}

struct Level {
  double value = kUnknown;
  double noise = 0;
};

// Means are taken at the steps of `grid`, so that cadences do not matter on a curve that falls.
Level LevelOf(const Curve& curve, Figure figure, StepRange range, std::span<const Bin> grid) {
  const auto member = MemberFor(figure);
  const std::span<const Bin> bins = BinsIn(curve, range);
  std::vector<double> values;
  for (const Bin& bin : figure == Figure::kMean ? grid : bins) {
    const double value = figure == Figure::kMean ? curve.At(bin.step) : bin.*member;
    if (IsKnown(value)) values.push_back(value);
  }
  if (values.empty()) return {};
  if (figure == Figure::kPeak) return {std::ranges::max(values)};
  if (IsOfSpeed(figure)) {
    std::ranges::sort(values);
    const size_t tenth = values.size() / 10;
    return {values[figure == Figure::kCeiling ? values.size() - 1 - tenth : tenth]};
  }
  return {figure == Figure::kMean ? Mean(values) : Median(values), OwnNoise(curve, bins, member)};
}

// One run on a busy machine would widen the interval until no slowdown showed.
void DropOutlier(std::vector<Level>& levels) {
  constexpr size_t kFewest = 4;
  constexpr double kLeastShare = 0.1;
  if (levels.size() < kFewest) return;
  std::ranges::sort(levels, {}, &Level::value);
  const double middle = levels[levels.size() / 2].value;
  if (levels.back().value - middle < middle - levels.front().value) std::ranges::reverse(levels);
  const double next = levels[levels.size() - 2].value;
  const double gap = std::abs(levels.back().value - next);
  if (gap > std::abs(next - levels.front().value) && gap > kLeastShare * std::abs(middle)) {
    levels.pop_back();
  }
}

// Sets the baseline, the change and its interval. Positive figures are compared as ratios, since a
// loss near zero varies by factors.
void Conclude(const ComparisonSpec& spec, Level own, std::vector<Level> known_good, size_t tests,
              Comparison& result) {
  const auto is_positive = [](const Level& level) { return level.value > 0; };
  const bool by_ratio = is_positive(own) && std::ranges::all_of(known_good, is_positive);
  const auto rescale = [&](Level& level) {
    if (by_ratio) level = {std::log(level.value), level.noise / level.value};
  };
  rescale(own);
  std::ranges::for_each(known_good, rescale);

  const auto runs = static_cast<double>(known_good.size());
  double centre = 0;
  double own_variance = 0;  // Of a known-good run, from its roughness.
  for (const Level& level : known_good) {
    centre += level.value / runs;
    own_variance += level.noise * level.noise / runs;
  }
  const double size = by_ratio ? 1 : std::abs(centre);
  double squares =
      std::max(0.0, kEnoughRuns - runs) * (std::pow(spec.assumed_spread * size, 2) + own_variance);
  for (const Level& level : known_good) squares += std::pow(level.value - centre, 2);
  const double freedom = std::max(runs, kEnoughRuns) - 1;
  // A run that is logged more sparsely than the baseline is noisier than their spread shows.
  const double variance = squares / freedom * (1 + 1 / runs) +
                          std::max(0.0, own.noise * own.noise - own_variance) / freedom;
  const double tail = (1 - spec.confidence) / 2 / static_cast<double>(tests);
  const double margin =
      std::sqrt(variance) * quantile(complement(boost::math::students_t(freedom), tail));

  const auto as_share = [&](double difference) {
    if (by_ratio) return std::expm1(difference);
    return difference == 0 ? 0 : difference / size;
  };
  result.baseline = by_ratio ? std::exp(centre) : centre;
  result.change = as_share(own.value - centre);
  result.low = as_share(own.value - centre - margin);
  result.high = as_share(own.value - centre + margin);
}

}  // namespace

size_t BinsFor(const Series& series) {
  // A model has thousands of tensors, and a baseline file must stay small.
  const bool is_of_layer = series.kind != Kind::kScalar || series.stands_for ||
                           series.In("unit_shares") || series.In("update_ratios");
  return is_of_layer ? 8 : 48;
}

std::optional<Comparison> Compare(const ComparisonSpec& spec, const Curve& own,
                                  std::span<const Curve> known_good, size_t tests) {
  if (own.bins.empty()) return std::nullopt;
  std::vector<const Curve*> others;
  StepRange common = StepRange::Of(own);
  for (const Curve& curve : known_good) {
    if (curve.bins.empty() || curve.has_steps != own.has_steps) continue;
    others.push_back(&curve);
    common = {std::max(common.first, StepRange::Of(curve).first),
              std::min(common.last, StepRange::Of(curve).last)};
  }
  // Runs that share no step, such as two with one evaluation each, are taken over their own.
  const bool is_aligned = own.has_steps && common.first <= common.last;
  const auto range_of = [&](const Curve& curve) {
    return (is_aligned ? common : StepRange::Of(curve)).Part(spec);
  };
  std::span<const Bin> sparsest = BinsIn(own, range_of(own));
  for (const Curve* curve : others) {
    const std::span<const Bin> bins = BinsIn(*curve, range_of(*curve));
    if (bins.size() < sparsest.size()) sparsest = bins;
  }
  const auto level_of = [&](const Curve& curve) {
    const StepRange range = range_of(curve);
    return LevelOf(curve, spec.figure, range, is_aligned ? sparsest : BinsIn(curve, range));
  };

  const Level level = level_of(own);
  std::vector<Level> levels;
  for (const Curve* curve : others) {
    if (const Level other = level_of(*curve); IsFinite(other.value)) levels.push_back(other);
  }
  if (!IsFinite(level.value) || levels.empty()) return std::nullopt;
  if (IsOfSpeed(spec.figure)) DropOutlier(levels);
  Comparison result{.figure = std::string(NameOf(spec.figure)), .value = level.value};
  if (const StepRange range = range_of(own); own.has_steps && std::abs(range.last) < 9e18) {
    result.first_step = std::llround(range.first);
    result.last_step = std::llround(range.last);
  }
  Conclude(spec, level, std::move(levels), std::max<size_t>(tests, 1), result);
  return result;
}

}  // namespace trainrules
