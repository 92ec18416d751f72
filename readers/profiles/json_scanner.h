#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trainrules::profiles {

// A JSON value as it is written. A string's text is without its quotes, and still escaped.
struct JsonValue {
  enum class Kind : uint8_t { kAbsent, kPlain, kString, kEscapedString, kObject, kArray };

  std::string_view text;
  Kind kind = Kind::kAbsent;

  explicit operator bool() const { return kind != Kind::kAbsent; }
  std::string Decoded() const;
  // Also of a string that holds one.
  std::optional<int64_t> Integer() const;
  // Absent, or empty, for any other kind of value. Both scan the text again.
  JsonValue Member(std::string_view key) const;
  std::vector<JsonValue> Items() const;
};

struct JsonMember {
  std::string_view key;
  JsonValue value;
};

// Goes through JSON text that may be unfinished. Profilers paste names into their JSON unescaped,
// and a JSON library would refuse all the events around such a name.
//
// A method that returns false leaves the scanner of no further use. If starved(), more text might
// have helped; otherwise no text that follows can.
class JsonScanner {
 public:
  static constexpr int kDeepest = 64;

  enum class Quotes : bool {
    kEscaped,  // As JSON says.
    kRaw,      // A string ends only at a quote that is followed by what follows a value.
  };

  JsonScanner(std::string_view text, Quotes quotes)
      : at_(text.data()), end_(text.data() + text.size()), quotes_(quotes) {}

  bool Value(JsonValue& value) {
    const char first = Peek();
    if (first == '"' && quotes_ == Quotes::kEscaped) return EscapedString(value);
    return first >= '0' && first <= '9' ? Plain(value) : Value(value, 0, false);
  }
  // A key and its colon.
  bool Key(std::string_view& key) {
    JsonValue value;
    if (Peek() != '"' || !EscapedString(value)) return false;
    key = value.text;
    return Take(':');
  }
  // Calls `on_member(key)`, which must take the value and return whether it could.
  template <typename OnMember>
  bool Object(const OnMember& on_member) {
    return Sequence('{', '}', [&] {
      std::string_view key;
      return Key(key) && on_member(key);
    });
  }
  template <typename OnItem>
  bool Array(const OnItem& on_item) {
    return Sequence('[', ']', on_item);
  }
  bool Item(JsonValue& value) { return Value(value, 0, true); }

  // The next character that is no space, or '\0'.
  char Peek() {
    for (; at_ != end_; ++at_) {
      const char c = *at_;
      if (c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t')) return c;
    }
    starved_ = true;
    return '\0';
  }
  bool Take(char wanted) {
    if (Peek() != wanted) return false;
    ++at_;
    return true;
  }

  const char* position() const { return at_; }
  bool starved() const { return starved_; }
  // Whether a string so far had what JSON does not allow in one.
  bool repaired() const { return repaired_; }

 private:
  template <typename OnEach>
  bool Sequence(char open, char close, const OnEach& on_each) {
    if (!Take(open)) return false;
    while (!Take(close)) {
      if (!on_each() || (!Take(',') && Peek() != close)) return false;
    }
    return true;
  }

  bool Value(JsonValue& value, int depth, bool in_array);
  bool Plain(JsonValue& value);
  // Most strings are plain ASCII, and their end is looked for eight bytes at a time.
  bool EscapedString(JsonValue& value) {
    constexpr uint64_t kEach = 0x0101'0101'0101'0101;
    for (const char* at = at_ + 1; end_ - at >= 8; at += 8) {
      uint64_t word = 0;
      std::memcpy(&word, at, sizeof word);
      // The lowest top bit is that of the first quote, backslash, control or non-ASCII byte.
      const uint64_t marks = (((word ^ ('"' * kEach)) - kEach) | ((word ^ ('\\' * kEach)) - kEach) |
                              (word - ' ' * kEach) | word) &
                             (0x80 * kEach);
      if (marks == 0) continue;
      at += std::countr_zero(marks) / 8;
      if (*at != '"') break;
      value = {{at_ + 1, at}, JsonValue::Kind::kString};
      at_ = at + 1;
      return true;
    }
    return UnusualString(value);
  }
  bool UnusualString(JsonValue& value);
  bool RawString(JsonValue& value, bool in_array);
  bool ValueEndsHere(bool in_array);

  const char* at_;
  const char* end_;
  Quotes quotes_;
  bool starved_ = false;
  bool repaired_ = false;
};

}  // namespace trainrules::profiles
