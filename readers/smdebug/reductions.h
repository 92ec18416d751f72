#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "readers/reader.h"

namespace trainrules::smdebug {

// "smdebug/reductions/<operation>/<base>" holds one statistic of the tensor <base>.
struct ReductionName {
  std::string_view operation;
  std::string_view base;
};

std::optional<ReductionName> ParseReductionName(std::string_view name);

using BaseFinder = std::function<const Series&(std::string_view base, Mode mode)>;

// Replaces the reductions among one step's samples by one sample of each base tensor, with
// whatever statistics they give. A tensor that is also saved in full keeps its own.
void MergeReductions(Batch& step, const BaseFinder& find_base);

}  // namespace trainrules::smdebug
