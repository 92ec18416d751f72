#pragma once

#include "readers/profiles/chrome_trace.h"

namespace trainrules::kineto {

// The floating-point operations of a matrix product, a 2-D convolution, an addition or a
// multiplication, from its recorded shapes: those that PyTorch's with_flops counts and does not
// write. Unknown for anything else.
double FloatOpsOf(const profiles::TraceEvent& event);

}  // namespace trainrules::kineto
