#include "readers/text/line_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "readers/text/line_endings.h"

namespace trainrules {

Progress LineReader::Read(uint64_t budget, Batch& batch) {
  const auto file = context_.storage.Open(path_);
  if (file->size() < offset_) throw ReadError("the file became shorter while it was read");
  if (!encoding_) {
    if (file->size() < 3 && !file->complete()) return Progress::kWaiting;
    const ByteOrderMark mark = ReadByteOrderMark(file->ReadString(0, 3));
    encoding_ = mark.encoding;
    offset_ = mark.length;
  }

  // Text gives many samples for its bytes, so a turn takes less of it.
  for (uint64_t length = std::max<uint64_t>(budget / 4, 1024);; length *= 4) {
    const std::string bytes = file->ReadString(offset_, length);
    const bool at_end = offset_ + bytes.size() == file->size();
    const size_t used = TakeLines(bytes, at_end && file->complete(), batch);
    offset_ += used;
    batch.bytes += used;
    if (at_end && !file->complete()) return Progress::kWaiting;
    if (at_end) {
      OnEnd(batch);
      return Progress::kDone;
    }
    if (used > 0) return Progress::kMore;
  }
}

size_t LineReader::TakeLines(std::string_view bytes, bool is_last, Batch& batch) {
  const size_t unit = encoding_ == Encoding::kUtf8 ? 1 : 2;
  LineEndings endings(bytes, encoding_.value_or(Encoding::kUtf8));
  size_t start = 0;
  while (start < bytes.size()) {
    const size_t ending = endings.Next(start);
    const bool terminated = ending != std::string_view::npos;
    const size_t length = (terminated ? ending : bytes.size() / unit * unit) - start;
    if (length > kLongestLine && !skipping_long_line_) {
      problems_.Damage(batch, offset_ + start,
                       fmt::format("line {} is longer than 16 MiB and was skipped", lines_ + 1));
      skipping_long_line_ = true;
      ++lines_;
    }
    if (!terminated && !is_last) return skipping_long_line_ ? start + length : start;

    const bool carriage_return =
        terminated && (bytes[ending] == '\r' || bytes[ending + unit - 1] == '\r');
    const bool ends_crlf = after_carriage_return_ && length == 0 && !carriage_return;
    if (!skipping_long_line_ && !ends_crlf) {
      Emit(bytes.substr(start, length), offset_ + start, terminated, batch);
    }
    skipping_long_line_ = false;
    after_carriage_return_ = carriage_return;
    start = terminated ? ending + unit : bytes.size();
  }
  return start;
}

void LineReader::Emit(std::string_view bytes, uint64_t offset, bool terminated, Batch& batch) {
  if (encoding_ && *encoding_ != Encoding::kUtf8) {
    decoded_.clear();
    AppendUtf16(bytes, *encoding_, decoded_);
    bytes = decoded_;
  }
  OnLine({bytes, offset, ++lines_, terminated}, batch);
}

}  // namespace trainrules
