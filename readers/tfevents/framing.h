#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "readers/io/storage.h"

// A TFRecord is a length, its checksum, the payload and its checksum. There is no sync marker.
namespace trainrules::tfevents {

inline constexpr uint64_t kHeaderBytes = 12;
inline constexpr uint64_t kFooterBytes = 4;
// smdebug writes this in place of every payload checksum, so damage there cannot be detected.
inline constexpr uint32_t kSmdebugChecksum = 0x062DC0B3;

template <typename T>
T LoadLittleEndian(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

uint32_t LengthChecksum(uint64_t length);

// The payload's length, if the kHeaderBytes at `header` pass their checksum.
inline std::optional<uint64_t> PayloadLength(const char* header) {
  // A terabyte. Refusing more keeps offsets from overflowing and makes searching quick.
  constexpr uint64_t kLongestPayload = uint64_t{1} << 40;
  const auto length = LoadLittleEndian<uint64_t>(header);
  if (length > kLongestPayload ||
      LoadLittleEndian<uint32_t>(header + 8) != LengthChecksum(length)) {
    return std::nullopt;
  }
  return length;
}

// The first offset from `from` on at which a valid header lies.
std::optional<uint64_t> FindHeader(const ByteSource& file, uint64_t from);

bool OnlyZerosFrom(const ByteSource& file, uint64_t offset);

}  // namespace trainrules::tfevents
