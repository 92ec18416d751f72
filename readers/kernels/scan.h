#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "readers/io/storage.h"
#include "readers/io/thread_pool.h"
#include "readers/kernels/moments.h"

namespace trainrules {

// A range of bytes in a file.
struct Extent {
  uint64_t offset = 0;
  uint64_t length = 0;

  uint64_t end() const { return offset + length; }
};

struct Scan {
  Moments moments;
  uint32_t crc32c = 0;
  uint32_t zip_crc = 0;
};

enum class Checksum : uint8_t {
  kSkip,
  kCompute,  // Scan::crc32c.
  kZip,      // Scan::zip_crc.
};

// Turns whole elements of `dtype` from `order` into the little-endian form that the kernels take.
void ToLittleEndian(std::span<char> bytes, DType dtype, std::endian order);

// Reduces elements of `dtype` that lie in a file, and checksums them in the same pass. It uses
// free threads and a fixed amount of memory, and the result is the same on any number of threads.
// With DType::kNone it only checksums.
Scan ScanExtent(const ByteSource& file, Extent extent, DType dtype, Checksum checksum,
                ThreadPool& pool, std::endian order = std::endian::little);

}  // namespace trainrules
