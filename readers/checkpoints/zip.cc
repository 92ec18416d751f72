#include "readers/checkpoints/zip.h"

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <memory>

#include "readers/io/crc32c.h"

namespace trainrules::checkpoints {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr size_t kLocalHeaderBytes = 30;
constexpr size_t kDirectoryEntryBytes = 46;
constexpr size_t kEndBytes = 22;
constexpr size_t kEnd64Bytes = 56;
constexpr size_t kLocatorBytes = 20;
constexpr uint64_t kMostCommentBytes = 0xFFFF;
constexpr uint64_t kMostDirectoryBytes = 64 << 20;
constexpr uint64_t kSeeZip64 = 0xFFFFFFFF;
constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;

// A tensor's bytes can look like an end record, so the directory must end where the record starts.
std::optional<Extent> DirectoryBefore(const ByteSource& file, uint64_t end_offset) {
  const std::string end = file.ReadString(end_offset, kEndBytes);
  if (end.size() < kEndBytes) return std::nullopt;
  const uint64_t zip_size = end_offset + kEndBytes + NumberAt(end, 20, 2);
  if (zip_size > file.size()) return std::nullopt;
  Extent directory{NumberAt(end, 16, 4), NumberAt(end, 12, 4)};
  if (end_offset >= kLocatorBytes) {
    const std::string locator = file.ReadString(end_offset - kLocatorBytes, kLocatorBytes);
    if (locator.starts_with(kEnd64Locator)) {
      end_offset = NumberAt(locator, 8, 8);
      const std::string end64 = file.ReadString(end_offset, kEnd64Bytes);
      if (end64.size() < kEnd64Bytes || !end64.starts_with(kEnd64)) return std::nullopt;
      directory = {NumberAt(end64, 48, 8), NumberAt(end64, 40, 8)};
    }
  }
  if (directory.offset > end_offset || directory.end() != end_offset) return std::nullopt;
  return directory;
}

Extent FindDirectory(const ByteSource& file) {
  const uint64_t start = file.size() - std::min(file.size(), kEndBytes + kMostCommentBytes);
  const std::string tail = file.ReadString(start, file.size() - start);
  for (size_t at = tail.rfind(kEnd); at != std::string::npos && at > 0;
       at = tail.rfind(kEnd, at - 1)) {
    if (const auto directory = DirectoryBefore(file, start + at)) return *directory;
  }
  throw ReadError("the file is cut off: it has no zip directory at its end");
}

void ReadZip64Sizes(std::string_view extra, ZipMember& member) {
  for (size_t at = 0; at + 4 <= extra.size(); at += 4 + NumberAt(extra, at + 2, 2)) {
    if (NumberAt(extra, at, 2) != 1) continue;
    size_t field = at + 4;
    for (uint64_t* value : {&member.size, &member.stored_size, &member.header_offset}) {
      if (*value != kSeeZip64) continue;
      *value = NumberAt(extra, field, 8);
      field += 8;
    }
  }
}

}  // namespace

std::optional<std::string_view> FirstMemberName(std::string_view head) {
  if (!head.starts_with(kLocalHeader)) return std::nullopt;
  if (head.size() < kLocalHeaderBytes) return "";
  return head.substr(kLocalHeaderBytes, NumberAt(head, 26, 2));
}

std::vector<ZipMember> ListZip(const ByteSource& file) {
  const Extent directory = FindDirectory(file);
  if (directory.length > kMostDirectoryBytes) throw ReadError("the zip directory is over 64 MiB");
  const std::string bytes = file.ReadString(directory.offset, directory.length);
  std::vector<ZipMember> members;
  uint64_t unclaimed = directory.offset;
  for (std::string_view rest = bytes; !rest.empty();) {
    const auto fail = [&] {
      throw ReadError(
          fmt::format("the zip directory is corrupt at byte {}", directory.end() - rest.size()));
    };
    if (rest.size() < kDirectoryEntryBytes || !rest.starts_with(kDirectoryEntry)) fail();
    const size_t name_bytes = NumberAt(rest, 28, 2);
    const size_t extra_bytes = NumberAt(rest, 30, 2);
    const size_t length = kDirectoryEntryBytes + name_bytes + extra_bytes + NumberAt(rest, 32, 2);
    if (length > rest.size()) fail();
    ZipMember member{.name = std::string(rest.substr(kDirectoryEntryBytes, name_bytes)),
                     .header_offset = NumberAt(rest, 42, 4),
                     .stored_size = NumberAt(rest, 20, 4),
                     .size = NumberAt(rest, 24, 4),
                     .crc = static_cast<uint32_t>(NumberAt(rest, 16, 4)),
                     .method = static_cast<uint16_t>(NumberAt(rest, 10, 2)),
                     .encrypted = (NumberAt(rest, 8, 2) & 1) != 0};
    ReadZip64Sizes(rest.substr(kDirectoryEntryBytes + name_bytes, extra_bytes), member);
    // Members that share bytes would make a small file endless work.
    if (member.stored_size > unclaimed) fail();
    unclaimed -= member.stored_size;
    members.push_back(std::move(member));
    CheckTensorCount(members.size());
    rest.remove_prefix(length);
  }
  return members;
}

Blob Locate(const ByteSource& file, const ZipMember& member) {
  if (member.encrypted) throw ReadError("the zip file is encrypted");
  if (member.method != kStored && member.method != kDeflated) {
    throw ReadError(fmt::format("zip method {} is not read: only stored and deflated members are",
                                member.method));
  }
  const std::string header = file.ReadString(member.header_offset, kLocalHeaderBytes);
  if (header.size() == kLocalHeaderBytes && header.starts_with(kLocalHeader)) {
    const Extent extent{member.header_offset + kLocalHeaderBytes + NumberAt(header, 26, 2) +
                            NumberAt(header, 28, 2),
                        member.stored_size};
    const bool deflated = member.method == kDeflated;
    if (extent.end() <= file.size() && (deflated || member.size == member.stored_size)) {
      return {extent, member.size, deflated, member.crc};
    }
  }
  throw ReadError(fmt::format("the zip member at byte {} is corrupt", member.header_offset));
}

void Inflate(const ByteSource& file, const Blob& blob,
             const std::function<bool(std::string_view)>& take) {
  constexpr uint64_t kPieceBytes = 64 << 10;
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  std::string in;
  std::string out(kPieceBytes, '\0');
  uint64_t offset = blob.extent.offset;
  uint64_t size = 0;
  uint32_t crc = 0;
  while (state->block_state != ISAL_BLOCK_FINISH) {
    if (state->avail_in == 0) {
      in = file.ReadString(offset, std::min(kPieceBytes, blob.extent.end() - offset));
      offset += in.size();
      state->next_in = reinterpret_cast<uint8_t*>(in.data());
      state->avail_in = static_cast<uint32_t>(in.size());
    }
    state->next_out = reinterpret_cast<uint8_t*>(out.data());
    state->avail_out = static_cast<uint32_t>(out.size());
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK) break;
    const std::string_view piece(out.data(), out.size() - state->avail_out);
    size += piece.size();
    if (size > blob.size || (piece.empty() && in.empty())) break;
    crc = ZipCrc(piece, crc);
    if (!take(piece)) return;
  }
  if (state->block_state != ISAL_BLOCK_FINISH || size != blob.size) {
    throw ReadError("the compressed data is corrupt");
  }
  CheckCrc(blob, crc);
}

std::string ReadStart(const ByteSource& file, const Blob& blob, uint64_t length) {
  if (!blob.deflated) return file.ReadString(blob.extent.offset, std::min(length, blob.size));
  std::string bytes;
  Inflate(file, blob, [&](std::string_view piece) {
    bytes += piece.substr(0, length - bytes.size());
    return bytes.size() < length;
  });
  return bytes;
}

void CheckCrc(const Blob& blob, uint32_t computed) {
  if (blob.crc && *blob.crc != computed) throw ReadError("the checksum does not match");
}

}  // namespace trainrules::checkpoints
