#include "readers/console/fields.h"

#include <algorithm>
#include <initializer_list>

#include "model/text.h"
#include "model/unknown.h"
#include "readers/text/number.h"

namespace trainrules::console {
namespace {

constexpr size_t kLongestKey = 200;
constexpr size_t kLongestQuote = 40;

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool StartsWord(char c) { return IsLetter(c) || c == '_'; }
bool IsWordCharacter(char c) { return StartsWord(c) || IsDigit(c); }
bool IsQuote(char c) { return c == '\'' || c == '"'; }

// What comes before one of these is no part of the key after it.
bool EndsPhrase(std::string_view word) {
  return IsAmong(word, {"INFO", "DEBUG", "WARNING", "with", "at", "and", "after", "on", "the"});
}

// "improved from 0.4" and "for 3 epochs" are sentences and no readings.
bool IsPreposition(std::string_view word) {
  return IsAmong(word, {"from", "to", "of", "for", "by", "in", "than", "over", "under", "below",
                        "above", "every", "was", "be", "or", "not", "no", "a"});
}

class Splitter {
 public:
  Splitter(std::string_view line, Fields& fields) : rest_(line), fields_(fields) {}

  void Run() {
    while (!rest_.empty() && fields_.list.size() < Fields::kMost) {
      const char c = rest_.front();
      if (StartsWord(c)) {
        ReadPhrase();
      } else if (IsDigit(c)) {
        ReadLoneNumber();
      } else if (IsQuote(c)) {
        ReadQuoted();
      } else if (c == '#' && Peek(1) == ' ' &&
                 (rest_.data() == start_ || rest_.data()[-1] == ' ') && !fields_.has_bar) {
        return;  // A comment in a printed script.
      } else {
        rest_.remove_prefix(1);
      }
    }
  }

 private:
  char Peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  bool Skip(std::string_view text) {
    const bool found = rest_.starts_with(text);
    if (found) rest_.remove_prefix(text.size());
    return found;
  }

  void SkipSpaces() {
    while (Peek() == ' ' || Peek() == '\t') rest_.remove_prefix(1);
  }

  std::string_view WordAt(size_t start) const {
    if (!StartsWord(Peek(start))) return {};
    size_t end = start;
    for (;; ++end) {
      const char c = Peek(end);
      if (IsWordCharacter(c)) continue;
      // LightGBM prints "valid_0's l2".
      if (c == '\'' && Peek(end + 1) == 's' && Peek(end + 2) == ' ') continue;
      const bool joins = c == '/' || c == '.' || c == '-' || c == '@';
      if (!joins || !IsWordCharacter(Peek(end + 1))) break;
    }
    return rest_.substr(start, end - start);
  }

  void AddWords(std::string_view words) {
    if (!words.empty() && words.size() <= kLongestKey) fields_.list.push_back({.key = words});
  }

  // Whether a NaN or an infinity that follows at `start` is a value, and not a word as in "number
  // of nan iterations".
  bool IsNonFiniteValue(size_t start, std::string_view word_before) const {
    std::string_view after = rest_.substr(start);
    if (!TakeNumber(after) || IsPreposition(word_before)) return false;
    const size_t end = rest_.size() - after.size();
    const std::string next = Lowercase(Peek(end) == ' ' ? WordAt(end + 1) : "");
    return Peek(end) != ':' && Peek(end) != '=' && Peek(end) != '/' &&
           !IsAmong(next, {"count", "counts", "iterations", "steps", "batches", "check", "checks",
                           "ratio", "rate", "fraction", "values", "or", "guard", "detection"});
  }

  void ReadPhrase() {
    std::string_view word = WordAt(0);
    size_t end = word.size();
    while (!EndsPhrase(word) && Peek(end) == ' ') {
      const std::string_view next = WordAt(end + 1);
      if (next.empty() || next == "is" || EndsPhrase(next) || IsNonFiniteValue(end + 1, word) ||
          NumberWrapperLength(rest_.substr(end + 1)) > 0) {
        break;
      }
      word = next;
      end += 1 + word.size();
    }
    if (EndsPhrase(word)) return rest_.remove_prefix(end);
    end += UnitInKeyLength(end);
    const std::string_view key = rest_.substr(0, end);
    rest_.remove_prefix(end);
    if (Peek() == '(' && StartsWord(Peek(1)) && Peek(1 + WordAt(1).size()) == '=') {
      fields_.has_code = true;
    }
    // "train.py:96" is a place in the source.
    if (key.ends_with(".py")) return;
    const Link link = ReadLink(key);
    if (link == Link::kSpace && IsPreposition(word)) return AddWords(key);
    ReadValue(key, link);
  }

  // Of " (ms)" in "time (ms): 3" or "(train)" in "Epoch(train) [3]".
  size_t UnitInKeyLength(size_t start) const {
    constexpr size_t kLongestUnit = 16;
    const size_t open = start + (Peek(start) == ' ' ? 1 : 0);
    if (Peek(open) != '(') return 0;
    const size_t close = rest_.substr(0, open + kLongestUnit).find_first_of(")=:,", open);
    if (Peek(close) != ')') return 0;
    size_t next = close + 1;
    while (Peek(next) == ' ') ++next;
    return Peek(next) == ':' || Peek(next) == '=' || Peek(next) == '[' ? close + 1 - start : 0;
  }

  Link ReadLink(std::string_view key) {
    const bool spaced = Peek() == ' ';
    SkipSpaces();
    if (Skip(":") || Skip("\uFF1A")) return Link::kColon;
    if (Skip("=")) return spaced ? Link::kAssignment : Link::kEquals;
    // "Loss is nan" states a value; "if loss is nan" and longer sentences do not.
    if (spaced && Skip("is ") && (key.starts_with("if ") || std::ranges::count(key, ' ') > 1)) {
      fields_.has_code = true;
    }
    return Link::kSpace;
  }

  void ReadQuoted() {
    const size_t close = rest_.substr(0, kLongestKey).find(rest_.front(), 1);
    if (close == std::string_view::npos || Peek(close + 1) != ':') return rest_.remove_prefix(1);
    const std::string_view key = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 2);
    ReadValue(key, Link::kColon);
  }

  void ReadValue(std::string_view key, Link link) {
    SkipSpaces();
    const std::string_view before = rest_;
    Field field{.key = key, .link = link, .bracketed = Skip("[")};
    if (field.bracketed) SkipSpaces();
    const bool quoted = link != Link::kSpace && (Skip("'") || Skip("\""));
    const bool wrapped = SkipWrapper();
    if (!ReadNumber(field) || key.empty() || key.size() > kLongestKey) {
      rest_ = before;
      if (link != Link::kSpace) NoteOtherValue(link);
      if (field.number || !IsDigit(Peek()) || key.size() > kLongestKey) return AddWords(key);
      field.garbled = rest_.substr(0, kLongestQuote);
      field.garbled = field.garbled.substr(0, field.garbled.find(' '));
      return fields_.list.push_back(field);
    }
    if (quoted) rest_.remove_prefix(IsQuote(Peek()) ? 1 : 0);
    if (wrapped) rest_.remove_prefix(std::min(rest_.find(')'), rest_.size()));
    if (field.number->unit == "%" && Peek() == '|') {
      fields_.has_bar = true;
      return AddWords(key);
    }
    if (rest_.starts_with(" * ") || rest_.starts_with(" + ")) fields_.has_code = true;
    SkipSpacedUnit(*field.number);
    fields_.list.push_back(field);
    if (link == Link::kSpace && field.number->is_integer) ReadValueAfterCounter(key);
  }

  // "Loss at step 30: 0.5"
  void ReadValueAfterCounter(std::string_view counter) {
    if (Peek() != ':' || fields_.list.size() < 2) return;
    const std::string_view subject = fields_.list[fields_.list.size() - 2].key;
    if (subject.empty() ||
        !IsAmong({subject.data() + subject.size(), counter.data()}, {" at ", " after "})) {
      return;
    }
    rest_.remove_prefix(1);
    SkipSpaces();
    Field field{.key = subject, .link = Link::kColon};
    if (ReadNumber(field) && fields_.list.size() < Fields::kMost) fields_.list.push_back(field);
  }

  bool SkipWrapper() {
    const size_t length = IsLetter(Peek()) ? NumberWrapperLength(rest_) : 0;
    if (length == 0) return false;
    rest_.remove_prefix(length);
    Skip("[");
    return true;
  }

  bool ReadNumber(Field& field) {
    field.number = TakeNumber(rest_);
    if (!field.number) return false;
    if (!field.number->is_integer) return true;
    const std::string_view before = rest_;
    SkipSpaces();
    if (Skip("/")) {
      SkipSpaces();
      const std::optional<Number> total = TakeNumber(rest_);
      if (total && total->is_integer) {
        field.total = total->value;
        // "12/25/2026" and "12/25 07:47:16" are dates.
        const bool goes_on = Peek() == '/' && IsDigit(Peek(1));
        return !goes_on &&
               !(Peek() == ' ' && IsDigit(Peek(1)) && Peek(3) == ':' && IsDigit(Peek(4)));
      }
    }
    rest_ = before;
    return true;
  }

  // "30 ms" and "900 tokens/s" end here, and do not start the next key.
  void SkipSpacedUnit(Number& number) {
    if (Peek() == '/' && !number.unit.empty()) return rest_.remove_prefix(1 + WordAt(1).size());
    if (Peek() != ' ' || !number.unit.empty()) return;
    const std::string_view word = WordAt(1);
    const size_t end = 1 + word.size();
    const bool has_value = Peek(end) == ':' || Peek(end) == '=' || IsDigit(Peek(end + 1));
    if (has_value || !(IsUnit(word) || word.ends_with("/s"))) return;
    number.unit = word;
    rest_.remove_prefix(end);
  }

  void NoteOtherValue(Link link) {
    if (IsQuote(Peek()) || IsAmong(WordAt(0), {"True", "False", "None", "true", "false", "null"})) {
      ++fields_.settings;
    }
    if (link == Link::kAssignment && Peek() == '{') fields_.has_code = true;
    // Text in quotes holds no fields.
    const size_t close = IsQuote(Peek()) ? rest_.substr(0, 4096).find(Peek(), 1) : 0;
    if (close != 0 && close != std::string_view::npos) rest_.remove_prefix(close + 1);
  }

  void ReadLoneNumber() {
    const std::string_view before = rest_;
    Field field;
    if (ReadNumber(field)) {
      if (field.total && field.number->value <= *field.total) fields_.list.push_back(field);
      if (field.number->unit == "%" && Peek() == '|') fields_.has_bar = true;
      return SkipSpacedUnit(*field.number);
    }
    rest_ = before;
    while (IsWordCharacter(Peek()) || Peek() == '.' || Peek() == '/' ||
           ((Peek() == ':' || Peek() == '-' || Peek() == ',') && IsDigit(Peek(1)))) {
      rest_.remove_prefix(1);
    }
  }

  std::string_view rest_;
  const char* start_ = rest_.data();
  Fields& fields_;
};

}  // namespace

void SplitFields(std::string_view line, Fields& fields) {
  fields.list.clear();
  fields.settings = 0;
  fields.has_code = false;
  fields.has_bar = false;
  Splitter(line, fields).Run();
}

}  // namespace trainrules::console
