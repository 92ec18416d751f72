#include "readers/kernels/scan.h"

#include <algorithm>
#include <array>
#include <vector>

#include "readers/io/crc32c.h"
#include "readers/kernels/reduce.h"

namespace trainrules {
namespace {

// Bytes are still in the second-level cache when they are reduced.
constexpr uint64_t kBufferBytes = 256 << 10;
// One thread's turn.
constexpr uint64_t kPieceBytes = 4 * kBufferBytes;
constexpr uint64_t kPiecesAtOnce = 1024;

void Append(Scan& scan, const Scan& next, uint64_t next_length, Checksum checksum) {
  scan.moments.Merge(next.moments);
  if (checksum == Checksum::kCompute) {
    scan.crc32c = JoinCrc32c(scan.crc32c, next.crc32c, next_length);
  } else if (checksum == Checksum::kZip) {
    scan.zip_crc = JoinZipCrc(scan.zip_crc, next.zip_crc, next_length);
  }
}

Scan ScanPiece(const ByteSource& file, Extent piece, DType dtype, Checksum checksum,
               std::endian order) {
  struct alignas(64) Buffer {
    std::array<char, kBufferBytes> bytes;
  };
  thread_local const auto buffer = std::make_unique<Buffer>();
  Scan scan;
  for (uint64_t offset = piece.offset; offset < piece.end(); offset += kBufferBytes) {
    const size_t length = std::min(kBufferBytes, piece.end() - offset);
    file.ReadAt(offset, {buffer->bytes.data(), length});
    const std::string_view bytes(buffer->bytes.data(), length);
    if (checksum == Checksum::kCompute) scan.crc32c = Crc32c(bytes, scan.crc32c);
    if (checksum == Checksum::kZip) scan.zip_crc = ZipCrc(bytes, scan.zip_crc);
    ToLittleEndian({buffer->bytes.data(), length}, dtype, order);
    scan.moments.Merge(Reduce(dtype, bytes));
  }
  return scan;
}

}  // namespace

void ToLittleEndian(std::span<char> bytes, DType dtype, std::endian order) {
  const size_t size = Describe(dtype).size;
  if (order == std::endian::little || size < 2) return;
  for (size_t i = 0; i + size <= bytes.size(); i += size) {
    std::reverse(bytes.data() + i, bytes.data() + i + size);
  }
}

Scan ScanExtent(const ByteSource& file, Extent extent, DType dtype, Checksum checksum,
                ThreadPool& pool, std::endian order) {
  const uint64_t piece_count = (extent.length + kPieceBytes - 1) / kPieceBytes;
  const auto piece = [&](uint64_t index) {
    const uint64_t offset = extent.offset + index * kPieceBytes;
    return Extent{offset, std::min(kPieceBytes, extent.end() - offset)};
  };
  Scan whole;
  for (uint64_t first = 0; first < piece_count; first += kPiecesAtOnce) {
    std::vector<Scan> scans(std::min(kPiecesAtOnce, piece_count - first));
    pool.ParallelFor(scans.size(), [&](size_t i) {
      scans[i] = ScanPiece(file, piece(first + i), dtype, checksum, order);
    });
    for (size_t i = 0; i < scans.size(); ++i) {
      Append(whole, scans[i], piece(first + i).length, checksum);
    }
  }
  return whole;
}

}  // namespace trainrules
