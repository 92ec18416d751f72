#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/unknown.h"

namespace trainrules {

// What can be known of a tensor. Those from kMin on are over its finite elements.
enum class Statistic : uint8_t {
  kCount,
  kNanCount,
  kInfCount,
  kZeroCount,
  kMin,
  kMax,
  kMean,
  kStd,  // Of the population.
  kL2,
  kAbsMean,
  kAbsMax,
  kVariance,
  kRms,
  kSum,
  kL1,
  kZeroShare,
  kFinite,  // 1 if no element is NaN or infinite. Often known where the counts are not.
  kHasNan,
};

inline constexpr size_t kStatisticCount = static_cast<size_t>(Statistic::kHasNan) + 1;

std::string_view NameOf(Statistic statistic);
std::optional<Statistic> ParseStatistic(std::string_view name);

// The statistic of a tensor whose only element is `value`. NaN and Inf pass through.
inline double StatisticOfScalar(Statistic statistic, double value) {
  if (!IsKnown(value)) return kUnknown;
  switch (statistic) {
    case Statistic::kCount:
      return 1;
    case Statistic::kNanCount:
    case Statistic::kHasNan:
      return std::isnan(value) ? 1 : 0;
    case Statistic::kInfCount:
      return std::isinf(value) ? 1 : 0;
    case Statistic::kZeroCount:
    case Statistic::kZeroShare:
      return value == 0 ? 1 : 0;
    case Statistic::kFinite:
      return IsFinite(value) ? 1 : 0;
    case Statistic::kStd:
    case Statistic::kVariance:
      return 0;
    case Statistic::kMin:
    case Statistic::kMax:
    case Statistic::kMean:
    case Statistic::kSum:
      return value;
    case Statistic::kL2:
    case Statistic::kAbsMean:
    case Statistic::kAbsMax:
    case Statistic::kRms:
    case Statistic::kL1:
      return std::abs(value);
  }
  return kUnknown;
}

}  // namespace trainrules
