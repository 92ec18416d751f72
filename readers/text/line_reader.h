#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "readers/problem_log.h"
#include "readers/reader.h"
#include "readers/text/encoding.h"

namespace trainrules {

struct Line {
  std::string_view text;  // UTF-8, without its ending. Valid during the call.
  uint64_t offset = 0;
  uint64_t number = 0;     // From 1.
  bool terminated = true;  // False for a last line without an ending, which may be cut off.
};

// The base of readers of text that goes line by line. It takes UTF-8 or UTF-16, and lines that end
// in LF, CRLF or CR.
class LineReader : public Reader {
 public:
  static constexpr uint64_t kLongestLine = 16 << 20;

  Progress Read(uint64_t budget, Batch& batch) final;

 protected:
  LineReader(std::filesystem::path path, const ReadContext& context)
      : path_(std::move(path)), context_(context), problems_(path_) {}

  virtual void OnLine(const Line& line, Batch& batch) = 0;
  // After the last line of a complete file.
  virtual void OnEnd(Batch& /*batch*/) {}

  const ReadContext& context() const { return context_; }
  ProblemLog& problems() { return problems_; }

 private:
  // Returns how many of the bytes it used.
  size_t TakeLines(std::string_view bytes, bool is_last, Batch& batch);
  void Emit(std::string_view bytes, uint64_t offset, bool terminated, Batch& batch);

  std::filesystem::path path_;
  const ReadContext& context_;
  ProblemLog problems_;
  std::optional<Encoding> encoding_;
  uint64_t offset_ = 0;
  uint64_t lines_ = 0;
  bool after_carriage_return_ = false;
  bool skipping_long_line_ = false;
  std::string decoded_;
};

}  // namespace trainrules
