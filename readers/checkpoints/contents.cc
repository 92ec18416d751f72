#include "readers/checkpoints/contents.h"

#include <fmt/core.h>

#include "model/format.h"
#include "readers/checkpoints/numpy.h"
#include "readers/checkpoints/safetensors.h"
#include "readers/checkpoints/torch_file.h"
#include "readers/checkpoints/zip.h"

namespace trainrules::checkpoints {

Container ContainerOf(std::string_view head) {
  if (const auto member = FirstMemberName(head)) {
    if (member->ends_with(".npy")) return Container::kNpz;
    return member->ends_with("/data.pkl") ? Container::kTorchZip : Container::kOtherZip;
  }
  if (IsNpy(head)) return Container::kNpy;
  if (IsLegacyTorch(head)) return Container::kTorchLegacy;
  return IsSafetensors(head) ? Container::kSafetensors : Container::kUnknown;
}

Contents ListContents(const ByteSource& file) {
  constexpr uint64_t kHeadBytes = 4096;
  const std::string head = file.ReadString(0, kHeadBytes);
  switch (ContainerOf(head)) {
    case Container::kSafetensors:
      return ListSafetensors(file);
    case Container::kTorchZip:
    case Container::kOtherZip:
      return ListTorchZip(file);
    case Container::kTorchLegacy:
      return ListLegacyTorch(file);
    case Container::kNpy:
      return ListNpy(file);
    case Container::kNpz:
      return ListNpz(file);
    case Container::kUnknown:
      break;
  }
  throw ReadError(head.empty() ? "the file is empty"
                               : "the file does not start as safetensors, torch.save or NumPy do");
}

std::optional<uint64_t> CountElements(const std::vector<int64_t>& shape) {
  if (shape.size() > kMostDimensions) return std::nullopt;
  uint64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0 || (size > 0 && count > kMostElements / static_cast<uint64_t>(size))) {
      return std::nullopt;
    }
    count *= static_cast<uint64_t>(size);
  }
  return count;
}

void FailCutOff(std::string_view part) {
  throw ReadError(fmt::format("the file is cut off in {}", part));
}

void CheckTensorCount(size_t count) {
  if (count > kMostTensors) {
    throw ReadError("the file lists over " + FormatCount(kMostTensors, "tensor"));
  }
}

uint64_t NumberAt(std::string_view bytes, size_t offset, size_t width) {
  if (offset > bytes.size() || width > bytes.size() - offset) FailCutOff("a header");
  uint64_t number = 0;
  for (size_t i = width; i-- > 0;) number = number << 8 | static_cast<uint8_t>(bytes[offset + i]);
  return number;
}

}  // namespace trainrules::checkpoints
