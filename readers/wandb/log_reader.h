#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "readers/problem_log.h"
#include "readers/reader.h"

namespace trainrules::wandb {

// A version byte follows.
inline constexpr std::string_view kMagic = ":W&B\xE1\xBE";

// Takes a run file apart into records. The layout is that of LevelDB's log: blocks of 32 KiB hold
// checksummed chunks, and a record that does not fit its block goes on in the next.
//
// After damage it looks for a valid chunk at every byte, and not only at the next block. That
// loses less, and works where a conversion of line endings has moved the blocks.
class LogReader : public Reader {
 public:
  static constexpr uint64_t kLongestRecord = 64 << 20;

  Progress Read(uint64_t budget, Batch& batch) final;

 protected:
  LogReader(std::filesystem::path path, const ReadContext& context)
      : path_(std::move(path)), context_(context), problems_(path_) {}

  // `record` is valid during the call.
  virtual void OnRecord(std::string_view record, uint64_t offset, Batch& batch) = 0;
  // After the last record of a complete file.
  virtual void OnEnd(Batch& batch) = 0;

  ProblemLog& problems() { return problems_; }

 private:
  struct Chunk;

  // Bytes that belong to no whole record.
  struct Gap {
    uint64_t start = 0;
    uint64_t data_end = 0;  // After the last byte that is not zero.
    // With no data past this, the gap is a write that was cut short.
    uint64_t unfinished_up_to = 0;
  };

  // A record of several chunks.
  struct Partial {
    uint64_t start = 0;
    uint64_t length = 0;
    std::string bytes;  // No more than kLongestRecord.
  };

  static Chunk ParseChunk(std::string_view bytes);
  // Uses what it can of the bytes at `offset_`. Returns false to wait for the file to change.
  bool TakeChunks(std::string_view bytes, const ByteSource& file, Batch& batch);
  void Accept(const Chunk& chunk, Batch& batch);
  void ReportLoss(uint64_t start, std::string_view up_to, Batch& batch);
  void Finish(Batch& batch);

  std::filesystem::path path_;
  const ReadContext& context_;
  ProblemLog problems_;
  uint64_t offset_ = 0;
  std::optional<Gap> gap_;
  std::optional<Partial> partial_;
};

}  // namespace trainrules::wandb
