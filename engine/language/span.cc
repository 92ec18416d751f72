#include "engine/language/span.h"

#include "model/format.h"

namespace trainrules {

std::string Describe(const Span& span) {
  if (span.unit == Span::Unit::kSeconds) return FormatDuration(span.amount);
  return FormatCount(static_cast<uint64_t>(span.amount),
                     span.unit == Span::Unit::kSteps ? "step" : "point");
}

}  // namespace trainrules
