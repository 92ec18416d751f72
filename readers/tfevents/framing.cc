#include "readers/tfevents/framing.h"

#include <array>
#include <bit>

#include "readers/io/crc32c.h"

namespace trainrules::tfevents {
namespace {

static_assert(std::endian::native == std::endian::little, "readers assume a little-endian CPU");

constexpr uint64_t kSearchBytes = 64 << 10;

uint32_t ComputeChecksum(uint64_t length) {
  const auto bytes = std::bit_cast<std::array<char, 8>>(length);
  return MaskCrc(Crc32c({bytes.data(), bytes.size()}));
}

// Most records are short, and a look-up is quicker than a checksum.
const std::array<uint32_t, 512> kShortLengthChecksums = []() noexcept {
  std::array<uint32_t, 512> checksums{};
  for (size_t length = 0; length < checksums.size(); ++length) {
    checksums[length] = ComputeChecksum(length);
  }
  return checksums;
}();

}  // namespace

uint32_t LengthChecksum(uint64_t length) {
  return length < kShortLengthChecksums.size() ? kShortLengthChecksums[length]
                                               : ComputeChecksum(length);
}

std::optional<uint64_t> FindHeader(const ByteSource& file, uint64_t from) {
  for (uint64_t offset = from; offset + kHeaderBytes <= file.size(); offset += kSearchBytes) {
    const std::string bytes = file.ReadString(offset, kSearchBytes + kHeaderBytes - 1);
    for (size_t i = 0; i + kHeaderBytes <= bytes.size(); ++i) {
      if (PayloadLength(&bytes[i])) return offset + i;
    }
  }
  return std::nullopt;
}

bool OnlyZerosFrom(const ByteSource& file, uint64_t offset) {
  for (; offset < file.size(); offset += kSearchBytes) {
    if (file.ReadString(offset, kSearchBytes).find_first_not_of('\0') != std::string::npos) {
      return false;
    }
  }
  return true;
}

}  // namespace trainrules::tfevents
