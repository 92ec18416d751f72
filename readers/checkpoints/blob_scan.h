#pragma once

#include <span>
#include <string>
#include <vector>

#include "readers/checkpoints/contents.h"
#include "readers/kernels/element_reader.h"

namespace trainrules::checkpoints {

// What reading one tensor came to.
struct TensorScan {
  enum class Outcome : uint8_t { kRead, kUnsupported, kDamaged };

  Outcome outcome = Outcome::kRead;
  std::string reason;  // As in an Omission.
  Moments moments;
  double value = kUnknown;  // Of a tensor with one element.
};

// Reduces tensors that are views of one blob, and checks the blob's CRC, in a fixed amount of
// memory. Gives a result for each.
std::vector<TensorScan> ScanBlob(const ByteSource& file, const Blob& blob,
                                 std::span<const SavedTensor* const> tensors, ThreadPool& pool);

// Null for a tensor that is compressed, or not stored in the order of its shape.
ElementReader ElementsOf(const ByteSource& file, const Blob& blob, const SavedTensor& tensor);
// As Elements::whole, of a tensor that ScanBlob has read. Throws ReadError.
std::string WholeOf(const ByteSource& file, const Blob& blob, const SavedTensor& tensor);

}  // namespace trainrules::checkpoints
