#include "readers/checkpoints/torch_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "readers/checkpoints/torch_objects.h"
#include "readers/checkpoints/zip.h"

namespace trainrules::checkpoints {
namespace {

constexpr std::string_view kPickleName = "data.pkl";

class BytesInMemory : public ByteSource {
 public:
  explicit BytesInMemory(std::string bytes) : bytes_(std::move(bytes)) {}

  uint64_t size() const override { return bytes_.size(); }
  bool complete() const override { return true; }
  void ReadAt(uint64_t offset, std::span<char> into) const override {
    if (!into.empty()) bytes_.copy(into.data(), into.size(), offset);
  }

 private:
  std::string bytes_;
};

Pickle ReadPickleMember(const ByteSource& file, const Blob& blob) {
  constexpr uint64_t kMostInflatedBytes = 64 << 20;
  if (!blob.deflated) {
    ThreadPool this_thread(1);
    const Scan scan = ScanExtent(file, blob.extent, DType::kNone, Checksum::kZip, this_thread);
    if (blob.crc && *blob.crc != scan.zip_crc) {
      throw ReadError("the checksum of data.pkl does not match");
    }
    return ReadPickle(file, blob.extent);
  }
  if (blob.size > kMostInflatedBytes) throw ReadError("data.pkl is compressed and over 64 MiB");
  const BytesInMemory inflated(ReadStart(file, blob, blob.size + 1));
  return ReadPickle(inflated, {0, inflated.size()});
}

// torch.serialization.set_crc32_options(False) leaves a zero.
Blob LocateInTorchZip(const ByteSource& file, const ZipMember& member) {
  Blob blob = Locate(file, member);
  if (member.crc == 0) blob.crc.reset();
  return blob;
}

}  // namespace

Contents ListTorchZip(const ByteSource& file) {
  const std::vector<ZipMember> members = ListZip(file);
  const auto tree = std::ranges::find_if(members, [](const ZipMember& member) {
    return member.name.substr(member.name.find('/') + 1) == kPickleName;
  });
  if (tree == members.end()) throw ReadError("the zip file has no data.pkl, as torch.save writes");
  const std::string folder = tree->name.substr(0, tree->name.size() - kPickleName.size());
  const std::string storage_folder = folder + "data/";

  Contents contents;
  BlobsByKey blobs;
  std::endian order = std::endian::little;
  for (const ZipMember& member : members) {
    if (member.name.starts_with(storage_folder)) {
      blobs.emplace(member.name.substr(storage_folder.size()), contents.blobs.size());
      contents.blobs.push_back(LocateInTorchZip(file, member));
    } else if (member.name == folder + "byteorder" &&
               ReadStart(file, LocateInTorchZip(file, member), 3) == "big") {
      order = std::endian::big;
    }
  }
  FindTensors(ReadPickleMember(file, LocateInTorchZip(file, *tree)), blobs, order, contents);
  return contents;
}

bool IsLegacyTorch(std::string_view head) {
  // A pickled integer, after the protocol and, from protocol 4 on, a frame's length.
  constexpr std::string_view kMagic = "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19";
  const size_t at = head.substr(0, 11 + kMagic.size()).find(kMagic);
  return head.starts_with('\x80') && (at == 2 || at == 11);
}

Contents ListLegacyTorch(const ByteSource& file) {
  uint64_t offset = 0;
  const auto next_pickle = [&] {
    Pickle pickle = ReadPickle(file, {offset, file.size() - offset});
    offset = pickle.end;
    return pickle;
  };
  // The magic number, the version and the platform.
  for (int i = 0; i < 3; ++i) next_pickle();
  const Pickle tree = next_pickle();
  const Pickle keys = next_pickle();

  std::map<std::string_view, std::optional<uint64_t>> sizes;
  for (const Pickle::Node& node : tree.nodes) {
    if (const auto storage = StorageOf(tree, node)) sizes.emplace(storage->key, storage->bytes);
  }
  // Each storage follows a count of its elements, and is little endian on any machine.
  constexpr uint64_t kCountBytes = 8;
  Contents contents;
  BlobsByKey blobs;
  for (const Pickle::Value item : keys.NodeOf(keys.root).items) {
    const std::string_view key = keys.TextOf(item);
    const std::optional<uint64_t> size = sizes[key];
    if (!size || offset > kMostElements || !blobs.emplace(key, contents.blobs.size()).second) {
      throw ReadError(fmt::format("the storage at byte {} has no known size", offset));
    }
    contents.blobs.push_back({{offset + kCountBytes, *size}, *size});
    offset = contents.blobs.back().extent.end();
  }
  FindTensors(tree, blobs, std::endian::little, contents);
  return contents;
}

}  // namespace trainrules::checkpoints
