#include "readers/wandb/log_reader.h"

#include <fmt/core.h>
#include <isa-l/crc.h>

#include <algorithm>

#include "model/format.h"
#include "readers/tfevents/framing.h"

namespace trainrules::wandb {
namespace {

using tfevents::LoadLittleEndian;

constexpr uint64_t kBlockBytes = 32 << 10;
// Of the file, and of each chunk: a checksum of all that follows the length, the length, the type.
constexpr uint64_t kHeaderBytes = 7;
constexpr uint64_t kTypeOffset = 6;
// A chunk that fails its checksum and ends in this many zeros was never written out.
constexpr uint64_t kUnwrittenBytes = 4;

enum ChunkType : char { kWhole = 1, kFirst, kMiddle, kLast };

bool AllZero(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

}  // namespace

struct LogReader::Chunk {
  enum class Status : uint8_t { kValid, kCutOff, kCorrupt };

  Status status = Status::kCorrupt;
  uint64_t size = kHeaderBytes;  // With the header, as far as that can be believed.
  char type = 0;
  std::string_view data;
};

LogReader::Chunk LogReader::ParseChunk(std::string_view bytes) {
  using enum Chunk::Status;
  if (bytes.size() < kHeaderBytes) return {kCutOff};
  const char type = bytes[kTypeOffset];
  const uint64_t size = kHeaderBytes + LoadLittleEndian<uint16_t>(&bytes[4]);
  if (type < kWhole || type > kLast || size > kBlockBytes) return {kCorrupt};
  if (bytes.size() < size) return {kCutOff, size};
  const uint32_t checksum = crc32_gzip_refl(
      0, reinterpret_cast<const unsigned char*>(&bytes[kTypeOffset]), size - kTypeOffset);
  if (checksum != LoadLittleEndian<uint32_t>(bytes.data())) return {kCorrupt, size};
  return {kValid, size, type, bytes.substr(kHeaderBytes, size - kHeaderBytes)};
}

Progress LogReader::Read(uint64_t budget, Batch& batch) {
  const auto file = context_.storage.Open(path_);
  if (file->size() < offset_) throw ReadError("the file became shorter while it was read");
  const uint64_t start = offset_;
  if (offset_ == 0) {
    if (file->size() < kHeaderBytes && !file->complete()) return Progress::kWaiting;
    if (file->size() >= kHeaderBytes && file->ReadString(0, kMagic.size()) == kMagic) {
      offset_ = kHeaderBytes;
    }
  }
  const std::string bytes = file->ReadString(offset_, std::max(budget, 2 * kBlockBytes));
  const bool at_end = offset_ + bytes.size() == file->size();
  const bool going_on = TakeChunks(bytes, *file, batch);
  batch.bytes += offset_ - start;
  if (going_on && !at_end) return Progress::kMore;
  if (!file->complete()) return Progress::kWaiting;
  Finish(batch);
  return Progress::kDone;
}

bool LogReader::TakeChunks(std::string_view bytes, const ByteSource& file, Batch& batch) {
  const bool is_last = file.complete() && offset_ + bytes.size() == file.size();
  while (!bytes.empty()) {
    const Chunk chunk = ParseChunk(bytes);
    const bool cut_off = chunk.status == Chunk::Status::kCutOff;
    if (cut_off && !is_last) return true;
    const uint64_t block_left = kBlockBytes - offset_ % kBlockBytes;
    uint64_t used = 1;
    if (chunk.status == Chunk::Status::kValid) {
      Accept(chunk, batch);
      used = chunk.size;
    } else if (!gap_ && block_left < kHeaderBytes && AllZero(bytes.substr(0, block_left))) {
      used = std::min<uint64_t>(block_left, bytes.size());
    } else {
      if (!gap_) {
        const uint64_t end = offset_ + chunk.size;
        const uint64_t written = chunk.size == kHeaderBytes ? end - 1 : end - kUnwrittenBytes;
        // Network file systems show the unwritten end of a growing file as zeros.
        if (!file.complete() && tfevents::OnlyZerosFrom(file, written)) return false;
        gap_ = Gap{offset_, offset_, cut_off ? end : written};
      }
      if (bytes.front() != '\0') gap_->data_end = offset_ + 1;
    }
    offset_ += used;
    bytes.remove_prefix(used);
  }
  return true;
}

void LogReader::Accept(const Chunk& chunk, Batch& batch) {
  // The padding at the end of a block that has moved.
  if (gap_ && gap_->data_end == gap_->start && offset_ - gap_->start < kHeaderBytes) gap_.reset();

  if (chunk.type == kWhole || chunk.type == kFirst) {
    if (partial_ || gap_) {
      ReportLoss(partial_ ? partial_->start : gap_->start, "the next record", batch);
    }
    if (chunk.type == kWhole) {
      OnRecord(chunk.data, offset_, batch);
      return;
    }
    partial_ = Partial{offset_};
  } else if (gap_ || !partial_) {  // The rest of a record whose start is lost.
    gap_ = Gap{gap_ ? gap_->start : offset_, offset_ + chunk.size};
    return;
  }

  partial_->length += chunk.data.size();
  if (partial_->length <= kLongestRecord) partial_->bytes += chunk.data;
  if (chunk.type != kLast) return;
  if (partial_->length <= kLongestRecord) {
    OnRecord(partial_->bytes, partial_->start, batch);
  } else {
    problems_.Damage(batch, partial_->start, "a record is longer than 64 MiB and was skipped");
  }
  partial_.reset();
}

void LogReader::ReportLoss(uint64_t start, std::string_view up_to, Batch& batch) {
  problems_.Damage(batch, start,
                   fmt::format("a record is corrupt; skipped {} to {}",
                               FormatCount(offset_ - start, "byte"), up_to));
  gap_.reset();
  partial_.reset();
}

void LogReader::Finish(Batch& batch) {
  if (partial_ || gap_) {
    const uint64_t start = partial_ ? partial_->start : gap_->start;
    if (gap_ && gap_->data_end > gap_->unfinished_up_to) {
      ReportLoss(start, "the end of the file", batch);
    } else {
      problems_.Note(batch, start,
                     fmt::format("the last record is unfinished ({}); all before it was read",
                                 FormatCount(offset_ - start, "byte")));
    }
  }
  OnEnd(batch);
}

}  // namespace trainrules::wandb
