#pragma once

#include "engine/language/baseline_terms.h"
#include "model/baseline.h"

namespace trainrules {

// What the baseline says of a series that the run has, at one step. `counterpart` may be null.
double ValueOf(BaselineField field, const BaselineSeries* counterpart, int64_t step);

// The baseline's series that a run with `present` should have too. Where the baseline holds runs of
// several kinds, such as those of two loggers, only the kind most like this run counts.
std::vector<const BaselineSeries*> MissingSeries(const Baseline& baseline,
                                                 const std::vector<const Series*>& present);

}  // namespace trainrules
