#pragma once

#include <memory>
#include <string_view>

#include "model/tensor.h"
#include "readers/tfevents/tensor_message.h"

namespace trainrules::tfevents {

// PyTorch's and TensorFlow 1's form: exact moments, right edges and counts.
std::shared_ptr<Tensor> DecodeHistogram(std::string_view message);

// TensorFlow 2's form: rows of left edge, right edge and count. It has no exact mean.
std::shared_ptr<Tensor> DecodeHistogramRows(const TensorMessage& rows);

}  // namespace trainrules::tfevents
