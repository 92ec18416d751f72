#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "readers/problem_log.h"
#include "readers/reader.h"
#include "readers/tfevents/large_record.h"

namespace trainrules::tfevents {

// Reads the records of one TFRecord file, verifying both checksums. After damage it searches for
// the next record. What the records hold is left to a subclass.
class RecordReader : public Reader {
 public:
  Progress Read(uint64_t budget, Batch& batch) override;

  // How far the file has been dealt with.
  uint64_t offset() const { return offset_; }

 protected:
  // kAfterDecoding reads a large record only once, but Decode may then see a corrupt one, and only
  // its samples and profiles are taken back.
  enum class Verify : bool { kAfterDecoding, kBeforeDecoding };

  RecordReader(std::filesystem::path path, const ReadContext& context, OutlineRule outline,
               Verify verify = Verify::kAfterDecoding);

  // Appends the record's samples, or throws MalformedRecord or protozero's exceptions. `large` is
  // null unless `record` is its outline. False means "not yet": Read() gives kWaiting or kDone, and
  // the next call starts with this record. It must not read records itself.
  virtual bool Decode(std::string_view record, LargeRecord* large, Batch& batch) = 0;

  // A quicker way for framed records that need nothing but their checksums verified and their
  // samples appended. Returns how many bytes of them it took, from the start.
  virtual size_t DecodeRepeats(std::string_view /*records*/, Batch& /*batch*/) { return 0; }

  const ReadContext& context() const { return context_; }
  ProblemLog& problems() { return problems_; }
  bool has_lost_records() const { return has_lost_records_; }

 private:
  enum class Stop { kNone, kHeld, kCutOff, kBadHeader, kBadPayload };

  // Bytes that are being passed over.
  struct Gap {
    std::string cause;
    uint64_t search_from = 0;
  };

  struct Outcome {
    bool held = false;
    std::optional<std::string> malformed;  // Why. It then adds no samples.
  };

  Stop ReadBuffer(const ByteSource& file, uint64_t size, Batch& batch);
  Stop ReadLarge(const ByteSource& file, uint64_t length, Batch& batch);
  Outcome TryDecode(std::string_view record, LargeRecord* large, Batch& batch);
  Stop Accept(const Outcome& outcome, uint64_t length, Batch& batch);
  // Each returns whether reading can go on now.
  bool HandleStop(Stop stop, const ByteSource& file, Batch& batch);
  bool CrossGap(const ByteSource& file, Batch& batch);

  std::filesystem::path path_;
  const ReadContext& context_;
  OutlineRule outline_;
  Verify verify_;
  ProblemLog problems_;
  uint64_t offset_ = 0;        // Of the next record, or of the gap.
  uint64_t record_bytes_ = 0;  // Of the record at offset_, if its header has been seen.
  bool after_large_ = true;    // Then more large records are likely, and reading ahead is wasted.
  bool has_lost_records_ = false;
  std::optional<Gap> gap_;
};

}  // namespace trainrules::tfevents
