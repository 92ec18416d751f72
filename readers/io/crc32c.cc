#include "readers/io/crc32c.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <cstring>

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace trainrules {
namespace {

// Polynomials over GF(2) in the CRC's reflected order: the top bit is the constant term.
constexpr uint32_t kOne = 0x80000000U;
constexpr uint32_t kCastagnoliPolynomial = 0x82F63B78U;
constexpr uint32_t kZipPolynomial = 0xEDB88320U;

uint32_t Multiply(uint32_t left, uint32_t right, uint32_t polynomial) {
  uint32_t product = 0;
  for (uint32_t term = kOne; term != 0; term >>= 1) {
    if ((left & term) != 0) product ^= right;
    right = (right >> 1) ^ ((right & 1) != 0 ? polynomial : 0);
  }
  return product;
}

uint32_t Join(uint32_t first, uint32_t second, uint64_t second_length, uint32_t polynomial) {
  // Appending n bytes multiplies the first CRC by x^(8n).
  for (uint32_t power = kOne >> 8; second_length != 0; second_length >>= 1) {
    if ((second_length & 1) != 0) first = Multiply(first, power, polynomial);
    power = Multiply(power, power, polynomial);
  }
  return first ^ second;
}

#ifdef __x86_64__
template <typename Word>
Word Take(std::string_view& bytes) {
  Word word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  bytes.remove_prefix(sizeof word);
  return word;
}

// For a record of one scalar, ISA-L takes longer to set up than this takes in all.
[[gnu::target("sse4.2")]] uint32_t ShortCrc32c(std::string_view bytes, uint32_t before) {
  uint64_t wide = ~before;
  while (bytes.size() >= 8) wide = _mm_crc32_u64(wide, Take<uint64_t>(bytes));
  auto state = static_cast<uint32_t>(wide);
  if (bytes.size() >= 4) state = _mm_crc32_u32(state, Take<uint32_t>(bytes));
  if (bytes.size() >= 2) state = _mm_crc32_u16(state, Take<uint16_t>(bytes));
  return ~(bytes.empty() ? state : _mm_crc32_u8(state, Take<uint8_t>(bytes)));
}
#endif

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t before) {
#ifdef __x86_64__
  if (bytes.size() < 256 && __builtin_cpu_supports("sse4.2")) return ShortCrc32c(bytes, before);
#endif
  constexpr size_t kLongestCall = size_t{1} << 30;  // ISA-L takes the length as an int.
  uint32_t state = ~before;
  while (!bytes.empty()) {
    const size_t length = std::min(bytes.size(), kLongestCall);
    // ISA-L only reads the buffer, but its signature is not const.
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    state = crc32_iscsi(data, static_cast<int>(length), state);
    bytes.remove_prefix(length);
  }
  return ~state;
}

uint32_t JoinCrc32c(uint32_t first, uint32_t second, uint64_t second_length) {
  return Join(first, second, second_length, kCastagnoliPolynomial);
}

uint32_t ZipCrc(std::string_view bytes, uint32_t before) {
  return crc32_gzip_refl(before, reinterpret_cast<const unsigned char*>(bytes.data()),
                         bytes.size());
}

uint32_t JoinZipCrc(uint32_t first, uint32_t second, uint64_t second_length) {
  return Join(first, second, second_length, kZipPolynomial);
}

}  // namespace trainrules
