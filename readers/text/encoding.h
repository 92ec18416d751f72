#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trainrules {

enum class Encoding : uint8_t { kUtf8, kUtf16Little, kUtf16Big };

struct ByteOrderMark {
  Encoding encoding = Encoding::kUtf8;
  size_t length = 0;
};

// Text without a mark is taken for UTF-8.
ByteOrderMark ReadByteOrderMark(std::string_view start);

// Appends UTF-16 text as UTF-8. Half of a surrogate pair becomes U+FFFD.
void AppendUtf16(std::string_view bytes, Encoding encoding, std::string& utf8);

// The start or the whole of a text file, as UTF-8 without the mark.
std::string DecodeText(std::string_view bytes);

}  // namespace trainrules
