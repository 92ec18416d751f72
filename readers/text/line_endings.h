#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "readers/text/encoding.h"

namespace trainrules {

// Finds each LF and CR in a block of text. It remembers the next of each, so that a block with only
// one kind is not searched for the other at every line.
class LineEndings {
 public:
  LineEndings(std::string_view bytes, Encoding encoding)
      : bytes_(bytes), encoding_(encoding), feed_(bytes.find('\n')), return_(bytes.find('\r')) {}

  // The first at or after `from`, or npos. `from` must not go back.
  size_t Next(size_t from) {
    if (encoding_ != Encoding::kUtf8) return NextInUtf16(from);
    if (feed_ < from) feed_ = bytes_.find('\n', from);
    if (return_ < from) return_ = bytes_.find('\r', from);
    return std::min(feed_, return_);
  }

 private:
  size_t NextInUtf16(size_t from) const {
    const size_t low = encoding_ == Encoding::kUtf16Little ? 0 : 1;
    for (size_t i = from; i + 1 < bytes_.size(); i += 2) {
      const char c = bytes_[i + low];
      if (bytes_[i + 1 - low] == '\0' && (c == '\n' || c == '\r')) return i;
    }
    return std::string_view::npos;
  }

  std::string_view bytes_;
  Encoding encoding_;
  size_t feed_;
  size_t return_;
};

// The lines of UTF-8 text that are not blank, trimmed.
std::vector<std::string_view> FilledLines(std::string_view text);

}  // namespace trainrules
