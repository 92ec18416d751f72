#pragma once

#include "engine/language/functions.h"

// The words with which a rule reads known-good runs. All functions throw LanguageError.
namespace trainrules {

inline constexpr std::string_view kBaselineWord = "baseline";

// `baseline.NAME`. Those from kMean to kMax are in the order of ExactPoint::kStatistics.
enum class BaselineField : uint8_t {
  kValue,
  kMean,
  kL2,
  kMin,
  kMax,
  kUsual,
  kLow,
  kHigh,
  kSpread,
  kLastStep,
  kRuns,
  kMissing,
};

enum class ComparisonField : uint8_t {
  kValue,
  kBaseline,
  kChange,
  kLow,
  kHigh,
  kFirstStep,
  kLastStep
};

std::string_view NameOf(ComparisonSpec::Figure figure);

Term CompileBaselineField(const Syntax& member, Program& program);
// compare(figure, from, to, confidence, assumed_spread)
Term CompileComparison(const Call& call, Program& program);
Term CompileComparisonField(const Term& comparison, const Syntax& member, Program& program);

}  // namespace trainrules
