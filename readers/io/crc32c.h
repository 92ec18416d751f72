#pragma once

#include <cstdint>
#include <string_view>

namespace trainrules {

// The CRC-32C of some bytes whose CRC is `before`, followed by `bytes`. Uses the CPU's
// instructions.
uint32_t Crc32c(std::string_view bytes, uint32_t before = 0);

// The CRC-32C of two pieces joined, so that pieces can be checked on different threads.
uint32_t JoinCrc32c(uint32_t first, uint32_t second, uint64_t second_length);

// The same two for the CRC-32 of zip files, which has another polynomial.
uint32_t ZipCrc(std::string_view bytes, uint32_t before = 0);
uint32_t JoinZipCrc(uint32_t first, uint32_t second, uint64_t second_length);

// The form in which TFRecord files store a CRC.
constexpr uint32_t MaskCrc(uint32_t crc) { return ((crc >> 15) | (crc << 17)) + 0xA282EAD8U; }

}  // namespace trainrules
