#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "readers/problem_log.h"
#include "readers/reader.h"
#include "readers/tfevents/event_decoder.h"

namespace trainrules::tfevents {

// Reads the records of one event file, verifying both checksums. After damage it searches for the
// next record.
class EventReader : public Reader {
 public:
  EventReader(std::filesystem::path path, const ReadContext& context,
              EventDecoder::SeriesFinder find_series);

  Progress Read(uint64_t budget, Batch& batch) override;

  // How far the file has been dealt with.
  uint64_t offset() const { return offset_; }

 private:
  enum class Stop { kNone, kCutOff, kBadHeader, kBadPayload };

  // Bytes that are being passed over.
  struct Gap {
    std::string cause;
    uint64_t search_from = 0;
  };

  Stop ReadBuffer(const ByteSource& file, uint64_t size, Batch& batch);
  Stop ReadLarge(const ByteSource& file, uint64_t length, Batch& batch);
  // Returns why the event is malformed, if it is; then it adds no samples.
  std::optional<std::string> Decode(std::string_view event, LargeRecord* large, Batch& batch);
  void Accept(const std::optional<std::string>& malformed, uint64_t length, Batch& batch);
  // Each returns whether reading can go on now.
  bool HandleStop(Stop stop, const ByteSource& file, Batch& batch);
  bool CrossGap(const ByteSource& file, Batch& batch);

  std::filesystem::path path_;
  const ReadContext& context_;
  EventDecoder decoder_;
  ProblemLog problems_;
  uint64_t offset_ = 0;        // Of the next record, or of the gap.
  uint64_t record_bytes_ = 0;  // Of the record at offset_, if its header has been seen.
  bool after_large_ = true;    // Then more large records are likely, and reading ahead is wasted.
  std::optional<Gap> gap_;
};

}  // namespace trainrules::tfevents
