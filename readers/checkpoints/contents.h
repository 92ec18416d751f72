#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/dtype.h"
#include "readers/io/storage.h"
#include "readers/kernels/scan.h"

namespace trainrules::checkpoints {

inline constexpr size_t kMostTensors = 200'000;
inline constexpr size_t kMostDimensions = 64;
// Counts are exact in a double, and sizes in bytes cannot overflow.
inline constexpr uint64_t kMostElements = uint64_t{1} << 53;

// Bytes that hold the elements of one or more tensors.
struct Blob {
  Extent extent;      // In the file.
  uint64_t size = 0;  // Once inflated.
  bool deflated = false;
  std::optional<uint32_t> crc;
};

// A view of a blob.
struct SavedTensor {
  std::string name;  // Empty where the file holds just this.
  DType dtype = DType::kNone;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;  // In elements. Empty where they follow one another.
  size_t blob = 0;
  uint64_t offset = 0;  // Bytes from the start of the blob.
  std::endian order = std::endian::little;
};

// A tensor that gives no sample. The reason follows its name in a sentence: "is sparse".
struct Omission {
  std::string name;
  std::string reason;
};

// What a file holds and where, as its headers tell.
struct Contents {
  std::vector<Blob> blobs;
  std::vector<SavedTensor> tensors;
  std::vector<Omission> unsupported;
  std::vector<Omission> damaged;
  std::optional<int64_t> step;  // Where the trainer saved its own count.
  bool has_state_dict = false;  // Marked as one by PyTorch.
};

enum class Container { kUnknown, kSafetensors, kTorchZip, kTorchLegacy, kNpy, kNpz, kOtherZip };

// Tells by a file's first bytes.
Container ContainerOf(std::string_view head);

// Reads headers only, so blobs may lie past the end of a file that is cut off. Throws ReadError.
Contents ListContents(const ByteSource& file);

// Empty for a shape that no tensor can have.
std::optional<uint64_t> CountElements(const std::vector<int64_t>& shape);

// Throws ReadError.
[[noreturn]] void FailCutOff(std::string_view part);
void CheckTensorCount(size_t count);

// A little-endian number of up to eight bytes. Throws ReadError if `bytes` ends before it does.
uint64_t NumberAt(std::string_view bytes, size_t offset, size_t width);

}  // namespace trainrules::checkpoints
