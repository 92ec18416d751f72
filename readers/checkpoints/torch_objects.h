#pragma once

#include <bit>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "readers/checkpoints/contents.h"
#include "readers/checkpoints/pickle.h"

namespace trainrules::checkpoints {

// What a persistent id tells of a storage.
struct TorchStorage {
  std::string_view key;
  std::string_view type;  // "torch.FloatStorage".
  DType dtype = DType::kNone;
  std::optional<uint64_t> bytes;  // Unknown for an unknown type.
  bool is_view = false;           // A part of another storage, as before PyTorch 0.4.
};

std::optional<TorchStorage> StorageOf(const Pickle& pickle, const Pickle::Node& persistent_id);

// Indices into Contents::blobs, by storage key.
using BlobsByKey = std::map<std::string, size_t, std::less<>>;

// Adds every tensor in the object tree to `contents`, named by its path there. Throws ReadError.
void FindTensors(const Pickle& pickle, const BlobsByKey& blobs, std::endian order,
                 Contents& contents);

}  // namespace trainrules::checkpoints
