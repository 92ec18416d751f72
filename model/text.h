#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trainrules {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool IsLetter(char c) { return IsUpper(c) || IsLower(c); }
constexpr bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view Trim(std::string_view text);
std::string Lowercase(std::string_view text);

template <typename Words>
std::string Join(const Words& words, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& word : words) {
    joined.append(before).append(word);
    before = separator;
  }
  return joined;
}

// The enumerator whose position in `names` holds `name`.
template <typename Enum>
std::optional<Enum> EnumNamed(std::span<const std::string_view> names, std::string_view name) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (!name.empty() && names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

// `*` matches any run of characters, `/` included, and `?` one character.
bool GlobMatches(std::string_view pattern, std::string_view text);

// Orders runs of digits by value: "rank_9" before "rank_10".
bool NaturalLess(std::string_view left, std::string_view right);

// Up to `limit` candidates, the most like `word` first.
std::vector<std::string> NearestWords(std::string_view word, std::vector<std::string> candidates,
                                      size_t limit);

// "did you mean 'x'?" for a likely typo; otherwise the choices, if they are few; otherwise "".
std::string Suggest(std::string_view word, std::vector<std::string> candidates);

// The length of the valid UTF-8 sequence that `text` starts with, or 0.
size_t Utf8SequenceLength(std::string_view text);
size_t CountCharacters(std::string_view utf8);

}  // namespace trainrules
