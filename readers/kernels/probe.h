#pragma once

#include "model/tensor.h"
#include "readers/kernels/element_reader.h"

namespace trainrules {

// A few bytes can declare a tensor of any size, so one that is larger is not given whole.
inline constexpr uint64_t kMostWholeBytes = uint64_t{16} << 30;

// Gives `tensor`, whose shape is set, the elements that the rules need. It takes a bounded amount
// of memory whatever the tensor's size. What the shape does not allow is left out.
void Probe(const ElementNeeds& needs, const ElementReader& read, Tensor& tensor);

}  // namespace trainrules
