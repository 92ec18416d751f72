#include "net/url.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "model/text.h"

namespace trainrules {

std::string PercentEncode(std::string_view text, std::string_view keep) {
  std::string encoded;
  for (const char c : text) {
    const bool unreserved =
        IsLetter(c) || IsDigit(c) || c == '-' || c == '.' || c == '_' || c == '~';
    if (unreserved || keep.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string FormDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i + 1] + 2) {
      decoded += static_cast<char>(byte);
      i += 2;
    } else {
      decoded += text[i] == '+' ? ' ' : text[i];
    }
  }
  return decoded;
}

std::optional<Url> Url::Parse(std::string_view text) {
  const size_t colon = text.find("://");
  if (colon == std::string_view::npos || std::ranges::any_of(text, IsSpace)) return std::nullopt;
  const std::string_view rest = text.substr(colon + 3);
  const size_t end = std::min(rest.find_first_of("/?"), rest.size());
  std::string_view authority = rest.substr(0, end);
  authority.remove_prefix(authority.rfind('@') + 1);
  if (authority.empty()) return std::nullopt;
  return Url{Lowercase(text.substr(0, colon)), std::string(authority),
             std::string(rest.substr(end))};
}

std::string_view Url::host() const {
  const std::string_view text = authority;
  return text.substr(0, text.starts_with('[') ? text.find(']') + 1 : text.find(':'));
}

}  // namespace trainrules
