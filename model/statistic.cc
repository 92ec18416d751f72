#include "model/statistic.h"

#include <array>

#include "model/text.h"

namespace trainrules {
namespace {

constexpr std::array<std::string_view, kStatisticCount> kNames = {
    "count", "nan_count", "inf_count", "zero_count", "min",     "max",
    "mean",  "std",       "l2",        "abs_mean",   "abs_max", "variance",
    "rms",   "sum",       "l1",        "zero_share", "finite",  "has_nan"};

}  // namespace

std::string_view NameOf(Statistic statistic) { return kNames.at(static_cast<size_t>(statistic)); }

std::optional<Statistic> ParseStatistic(std::string_view name) {
  return EnumNamed<Statistic>(kNames, name);
}

}  // namespace trainrules
