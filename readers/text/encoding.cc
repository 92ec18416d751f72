#include "readers/text/encoding.h"

namespace trainrules {
namespace {

void AppendCodePoint(uint32_t code, std::string& utf8) {
  if (code < 0x80) {
    utf8 += static_cast<char>(code);
    return;
  }
  const int following = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  utf8 += static_cast<char>((0xFF80U >> following) | (code >> (6 * following)));
  for (int i = following - 1; i >= 0; --i) {
    utf8 += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  }
}

}  // namespace

ByteOrderMark ReadByteOrderMark(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) return {Encoding::kUtf8, 3};
  if (start.starts_with("\xFF\xFE")) return {Encoding::kUtf16Little, 2};
  if (start.starts_with("\xFE\xFF")) return {Encoding::kUtf16Big, 2};
  return {};
}

void AppendUtf16(std::string_view bytes, Encoding encoding, std::string& utf8) {
  const size_t high_byte = encoding == Encoding::kUtf16Little ? 1 : 0;
  const auto unit_at = [&](size_t i) -> uint32_t {
    return static_cast<uint8_t>(bytes[i + high_byte]) * 256U +
           static_cast<uint8_t>(bytes[i + 1 - high_byte]);
  };
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    uint32_t code = unit_at(i);
    if ((code & 0xFC00) == 0xD800 && i + 3 < bytes.size() && (unit_at(i + 2) & 0xFC00) == 0xDC00) {
      i += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit_at(i) & 0x3FF);
    } else if ((code & 0xF800) == 0xD800) {
      code = 0xFFFD;
    }
    AppendCodePoint(code, utf8);
  }
}

std::string DecodeText(std::string_view bytes) {
  const ByteOrderMark mark = ReadByteOrderMark(bytes);
  bytes.remove_prefix(mark.length);
  if (mark.encoding == Encoding::kUtf8) return std::string(bytes);
  std::string utf8;
  AppendUtf16(bytes, mark.encoding, utf8);
  return utf8;
}

}  // namespace trainrules
