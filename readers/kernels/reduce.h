#pragma once

#include <string_view>

#include "model/dtype.h"
#include "readers/kernels/moments.h"

namespace trainrules {

// Summarises little-endian elements of a numeric dtype, at any alignment, with the widest vector
// instructions that this CPU has. Bytes after the last whole element are ignored.
Moments Reduce(DType dtype, std::string_view bytes);

// The one element that `bytes` starts with.
double ElementValue(DType dtype, std::string_view bytes);

}  // namespace trainrules
