#include "readers/tfevents/record_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/format.h"
#include "readers/io/crc32c.h"
#include "readers/tfevents/framing.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tfevents {
namespace {

constexpr uint64_t kBufferBytes = 256 << 10;
constexpr uint64_t kPeekBytes = 4 << 10;
// Longer payloads are never loaded whole.
constexpr uint64_t kLargePayload = 64 << 10;
constexpr uint64_t kFramingBytes = kHeaderBytes + kFooterBytes;
// Large records give few samples for their bytes, so they count for less of a turn's budget.
constexpr uint64_t kLargeDiscount = 64;

}  // namespace

RecordReader::RecordReader(std::filesystem::path path, const ReadContext& context,
                           OutlineRule outline, Verify verify)
    : path_(std::move(path)),
      context_(context),
      outline_(outline),
      verify_(verify),
      problems_(path_) {}

Progress RecordReader::Read(uint64_t budget, Batch& batch) {
  const auto file = context_.storage.Open(path_);
  if (file->size() < offset_) throw ReadError("the file became shorter while it was read");
  const Progress at_end = file->complete() ? Progress::kDone : Progress::kWaiting;
  for (uint64_t spent = 0; spent < budget;) {
    if (offset_ == file->size()) return at_end;
    const uint64_t start = offset_;
    const bool large = !gap_ && record_bytes_ > kLargePayload + kFramingBytes;
    bool going_on = false;
    if (gap_) {
      going_on = CrossGap(*file, batch);
    } else {
      const uint64_t ahead = std::clamp(after_large_ ? 0 : budget, kPeekBytes, kBufferBytes);
      const Stop stop = large ? ReadLarge(*file, record_bytes_ - kFramingBytes, batch)
                              : ReadBuffer(*file, std::max(ahead, record_bytes_), batch);
      going_on = HandleStop(stop, *file, batch);
    }
    batch.bytes += offset_ - start;
    // Reading stops a little short of the buffer's end, at the last whole record.
    spent += (offset_ - start) / (large ? kLargeDiscount : 1) + kPeekBytes / 4;
    if (!going_on) return at_end;
  }
  return Progress::kMore;
}

RecordReader::Stop RecordReader::ReadBuffer(const ByteSource& file, uint64_t size, Batch& batch) {
  thread_local std::string buffer(kBufferBytes, '\0');
  size = std::min(size, file.size() - offset_);
  file.ReadAt(offset_, {buffer.data(), size});
  const bool reaches_end = offset_ + size == file.size();

  for (std::string_view rest(buffer.data(), size); !rest.empty();) {
    record_bytes_ = 0;
    if (const size_t taken = DecodeRepeats(rest, batch); taken > 0) {
      rest.remove_prefix(taken);
      offset_ += taken;
      after_large_ = false;
      problems_.PassedStep(batch.samples.back().step);
      if (rest.empty()) break;
    }
    if (rest.size() < kHeaderBytes) return reaches_end ? Stop::kCutOff : Stop::kNone;
    const std::optional<uint64_t> length = PayloadLength(rest.data());
    if (!length) return Stop::kBadHeader;
    record_bytes_ = *length + kFramingBytes;
    if (*length > kLargePayload) return Stop::kNone;
    if (rest.size() < record_bytes_) return reaches_end ? Stop::kCutOff : Stop::kNone;

    const std::string_view payload(rest.data() + kHeaderBytes, *length);
    const auto stored = LoadLittleEndian<uint32_t>(payload.data() + payload.size());
    if (stored != kSmdebugChecksum && stored != MaskCrc(Crc32c(payload))) return Stop::kBadPayload;
    rest.remove_prefix(record_bytes_);
    after_large_ = false;
    if (Accept(TryDecode(payload, nullptr, batch), *length, batch) == Stop::kHeld)
      return Stop::kHeld;
  }
  return Stop::kNone;
}

RecordReader::Stop RecordReader::ReadLarge(const ByteSource& file, uint64_t length, Batch& batch) {
  if (file.size() - offset_ < length + kFramingBytes) return Stop::kCutOff;
  const Extent payload{offset_ + kHeaderBytes, length};
  const auto stored =
      LoadLittleEndian<uint32_t>(file.ReadString(payload.end(), kFooterBytes).data());
  const bool checked = stored != kSmdebugChecksum;

  LargeRecord record(file, payload, checked ? Checksum::kCompute : Checksum::kSkip, context_.pool);
  const auto is_corrupt = [&](Verify moment) {
    return checked && moment == verify_ && stored != MaskCrc(record.Crc32c());
  };
  if (is_corrupt(Verify::kBeforeDecoding)) return Stop::kBadPayload;
  // Elements are reduced and checksummed in one pass, so the checksum is known only afterwards.
  const size_t samples_before = batch.samples.size();
  const size_t profiles_before = batch.profiles.size();
  const Outcome outcome = TryDecode({}, &record, batch);
  if (!outcome.held && is_corrupt(Verify::kAfterDecoding)) {
    batch.samples.resize(samples_before);
    batch.profiles.resize(profiles_before);
    return Stop::kBadPayload;
  }
  after_large_ = true;
  return Accept(outcome, length, batch);
}

RecordReader::Outcome RecordReader::TryDecode(std::string_view record, LargeRecord* large,
                                              Batch& batch) {
  const size_t samples_before = batch.samples.size();
  try {
    return {.held = !(large != nullptr ? Decode(large->Outline(outline_), large, batch)
                                       : Decode(record, nullptr, batch))};
  } catch (const MalformedRecord& error) {
    batch.samples.resize(samples_before);
    return {.malformed = error.what()};
  } catch (const protozero::exception&) {
    batch.samples.resize(samples_before);
    return {.malformed = "it is not an event"};
  } catch (const ReadError&) {
    batch.samples.resize(samples_before);
    throw;
  }
}

RecordReader::Stop RecordReader::Accept(const Outcome& outcome, uint64_t length, Batch& batch) {
  if (outcome.held) return Stop::kHeld;
  if (outcome.malformed) {
    problems_.Damage(batch, offset_, "a record was skipped: " + *outcome.malformed);
    has_lost_records_ = true;
  } else if (!batch.samples.empty()) {
    problems_.PassedStep(batch.samples.back().step);
  }
  offset_ += length + kFramingBytes;
  record_bytes_ = 0;
  return Stop::kNone;
}

bool RecordReader::HandleStop(Stop stop, const ByteSource& file, Batch& batch) {
  if (stop == Stop::kNone || stop == Stop::kHeld) return stop == Stop::kNone;
  // Network file systems show the unwritten end of a growing file as zeros.
  const uint64_t checksum_offset =
      offset_ + (stop == Stop::kBadPayload ? record_bytes_ : kHeaderBytes) - kFooterBytes;
  const bool unfinished = stop == Stop::kCutOff || OnlyZerosFrom(file, checksum_offset);
  if (unfinished && !file.complete()) return false;
  // A job that was killed inside a record may have appended to the file when it started again.
  if (unfinished && !FindHeader(file, offset_ + 1)) {
    problems_.Note(batch, offset_,
                   fmt::format("the last record is unfinished ({}); all before it was read",
                               FormatCount(file.size() - offset_, "byte")));
    offset_ = file.size();
    return false;
  }
  // The length is not trusted even where it is intact, for the same reason.
  gap_ = Gap{stop == Stop::kBadHeader ? "a record's length is corrupt" : "a record is corrupt",
             offset_ + 1};
  record_bytes_ = 0;
  return true;
}

bool RecordReader::CrossGap(const ByteSource& file, Batch& batch) {
  if (!gap_) return true;
  const std::optional<uint64_t> next = FindHeader(file, gap_->search_from);
  if (!next && !file.complete()) {
    gap_->search_from = std::max(gap_->search_from, file.size() - kHeaderBytes + 1);
    return false;
  }
  const uint64_t end = next.value_or(file.size());
  problems_.Damage(
      batch, offset_,
      fmt::format("{}; skipped {} to {}", gap_->cause, FormatCount(end - offset_, "byte"),
                  next ? "the next record" : "the end of the file"));
  offset_ = end;
  gap_.reset();
  has_lost_records_ = true;
  return true;
}

}  // namespace trainrules::tfevents
