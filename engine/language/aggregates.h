#pragma once

#include "engine/language/functions.h"

namespace trainrules {

struct AggregateKind {
  Aggregate aggregate = Aggregate::kCount;
  double quantile = 0;
};

// Aggregates `values` over what the call names: its scope, or else the window that is its last
// argument. Throws LanguageError.
NodeId AddAggregate(AggregateKind kind, NodeId values, const Call& call, Program& program);

// A length of history that can be kept. Throws LanguageError.
Span WindowSpan(const Operand& operand);

}  // namespace trainrules
