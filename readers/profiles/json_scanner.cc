#include "readers/profiles/json_scanner.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/text.h"

namespace trainrules::profiles {
namespace {

using Kind = JsonValue::Kind;

constexpr std::string_view kEscapes = "\"\\/bfnrt";
constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";

template <typename Test>
constexpr std::array<bool, 256> ByteTable(Test test) {
  std::array<bool, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) table[byte] = test(static_cast<char>(byte));
  return table;
}

constexpr auto kOrdinaryInString = ByteTable([](char c) {
  return static_cast<uint8_t>(c) >= 0x20 && static_cast<uint8_t>(c) < 0x80 && c != '"' && c != '\\';
});
constexpr auto kInPlainValue =
    ByteTable([](char c) { return IsDigit(c) || IsLetter(c) || c == '.' || c == '-' || c == '+'; });

// Of "\u00e9" at the start of the text.
std::optional<uint32_t> CodeUnit(std::string_view text) {
  uint32_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  const char* end = text.data() + 6;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? std::optional(unit)
                                                                    : std::nullopt;
}

void AppendUtf8(uint32_t code, std::string& text) {
  constexpr std::array<uint32_t, 4> kLeads = {0, 0xC0, 0xE0, 0xF0};
  const int more = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>(kLeads.at(more) | (code >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

// Whether JSON allows this between quotes.
bool IsWellFormed(std::string_view text) {
  while (!text.empty()) {
    size_t length = static_cast<uint8_t>(text[0]) < 0x20 ? 0 : Utf8SequenceLength(text);
    if (text[0] == '\\') {
      const bool known = text.size() > 1 && kEscapes.find(text[1]) != std::string_view::npos;
      length = known || CodeUnit(text) ? 2 : 0;
    }
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

}  // namespace

std::string JsonValue::Decoded() const {
  if (kind != Kind::kEscapedString) return std::string(text);
  std::string decoded;
  for (std::string_view rest = text; !rest.empty();) {
    if (std::optional<uint32_t> code = CodeUnit(rest)) {
      rest.remove_prefix(6);
      const uint32_t low = CodeUnit(rest).value_or(0);
      if (*code >> 10 == 0x36 && low >> 10 == 0x37) {
        code = 0x10000 + ((*code & 0x3FF) << 10) + (low & 0x3FF);
        rest.remove_prefix(6);
      }
      AppendUtf8(*code, decoded);
    } else if (rest[0] == '\\') {
      decoded += kEscaped[kEscapes.find(rest[1])];
      rest.remove_prefix(2);
    } else {
      decoded += rest[0];
      rest.remove_prefix(1);
    }
  }
  return decoded;
}

std::optional<int64_t> JsonValue::Integer() const {
  int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

JsonValue JsonValue::Member(std::string_view key) const {
  JsonValue found;
  for (const auto quotes : {JsonScanner::Quotes::kEscaped, JsonScanner::Quotes::kRaw}) {
    JsonScanner scanner(kind == Kind::kObject ? text : "", quotes);
    const bool whole = scanner.Object([&](std::string_view name) {
      JsonValue other;
      return scanner.Value(name == key ? found : other);
    });
    if (whole) break;
  }
  return found;
}

std::vector<JsonValue> JsonValue::Items() const {
  std::vector<JsonValue> items;
  JsonScanner scanner(kind == Kind::kArray ? text : "", JsonScanner::Quotes::kEscaped);
  scanner.Array([&] { return scanner.Item(items.emplace_back()); });
  return items;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
bool JsonScanner::Value(JsonValue& value, int depth, bool in_array) {
  const char first = Peek();
  if (first == '"') {
    return quotes_ == Quotes::kEscaped ? EscapedString(value) : RawString(value, in_array);
  }
  if (first != '{' && first != '[') return Plain(value);
  if (depth == kDeepest) return false;
  const char* start = at_;
  JsonValue inner;
  const bool whole = first == '{'
                         ? Object([&](std::string_view) { return Value(inner, depth + 1, false); })
                         : Array([&] { return Value(inner, depth + 1, true); });
  value = {{start, at_}, first == '{' ? Kind::kObject : Kind::kArray};
  return whole;
}

bool JsonScanner::Plain(JsonValue& value) {
  const char* start = at_;
  const char* at = at_;
  while (at != end_ && kInPlainValue[static_cast<uint8_t>(*at)]) ++at;
  at_ = at;
  value = {{start, at}, Kind::kPlain};
  starved_ = at == end_;
  return at != start && !starved_;
}

bool JsonScanner::UnusualString(JsonValue& value) {
  const char* start = at_ + 1;
  bool is_ordinary = true;
  for (const char* at = start; at != end_; ++at) {
    if (kOrdinaryInString[static_cast<uint8_t>(*at)]) continue;
    if (*at != '"') {
      is_ordinary = false;
      if (*at == '\\' && at + 1 != end_) ++at;
      continue;
    }
    at_ = at + 1;
    value = {{start, at}, Kind::kString};
    if (is_ordinary) return true;
    // In a string that was never escaped, every backslash stands for itself.
    if (IsWellFormed(value.text)) {
      value.kind = Kind::kEscapedString;
    } else {
      repaired_ = true;
    }
    return true;
  }
  starved_ = true;
  return false;
}

bool JsonScanner::RawString(JsonValue& value, bool in_array) {
  constexpr ptrdiff_t kLongest = 16 << 10;
  const char* start = ++at_;
  while (at_ - start < kLongest) {
    starved_ = at_ == end_;
    if (starved_) return false;
    if (*at_++ != '"') continue;
    const char* after = at_;
    value = {{start, after - 1}, Kind::kString};
    // The string has run into the next event.
    if (value.text.ends_with("\"ph") || value.text.ends_with("\"ts")) return false;
    const bool ends = ValueEndsHere(in_array);
    if (starved_) return false;
    at_ = after;
    if (ends) return repaired_ = true;
  }
  return false;
}

bool JsonScanner::ValueEndsHere(bool in_array) {
  if (in_array) return Take(',') || Take(']');
  if (Take('}')) return Peek() != '"';
  std::string_view key;
  return Take(',') && Key(key);
}

}  // namespace trainrules::profiles
