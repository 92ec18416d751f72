#include "readers/json/record.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "model/format.h"
#include "model/text.h"
#include "readers/tables/row_reader.h"
#include "readers/text/encoding.h"
#include "readers/text/number.h"

namespace trainrules::json {
namespace {

constexpr size_t kMostJoinedBytes = 16 << 20;

bool EndsWord(char c) { return c == ',' || c == '}' || c == ']' || IsSpace(c); }

void Unescape(std::string_view text, std::string& plain) {
  constexpr std::string_view kLetters = "bfnrt";
  constexpr std::string_view kControls = "\b\f\n\r\t";
  std::string units;  // UTF-16, held so that the halves of a pair are decoded together.
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '\\' && i + 1 < text.size();
    uint16_t unit = 0;
    if (is_escape && text[i + 1] == 'u' && i + 6 <= text.size() &&
        std::from_chars(text.data() + i + 2, text.data() + i + 6, unit, 16).ptr ==
            text.data() + i + 6) {
      units += {static_cast<char>(unit >> 8), static_cast<char>(unit & 0xFF)};
      i += 5;
      continue;
    }
    AppendUtf16(units, Encoding::kUtf16Big, plain);
    units.clear();
    const size_t control = is_escape ? kLetters.find(text[++i]) : std::string_view::npos;
    plain += control == std::string_view::npos ? text[i] : kControls[control];
  }
  AppendUtf16(units, Encoding::kUtf16Big, plain);
}

}  // namespace

Record::Status Record::Parse(std::string_view& text) {
  at_ = text.data();
  end_ = at_ + text.size();
  names_.clear();
  cells_.clear();
  error_.clear();
  strings_used_ = joined_bytes_ = 0;
  if (!ParseObject({}, 1)) return error_.empty() ? Status::kUnfinished : Status::kBroken;
  Take(',');
  SkipSpace();
  text = {at_, end_};
  return Status::kWhole;
}

inline void Record::SkipSpace() {
  while (at_ != end_ && IsSpace(*at_)) ++at_;
}

inline bool Record::Take(char c) {
  SkipSpace();
  if (at_ == end_ || *at_ != c) return false;
  ++at_;
  return true;
}

bool Record::Fail(std::string_view expected) {
  constexpr ptrdiff_t kShown = 20;
  if (at_ == end_) return false;
  const char* stop = std::find_if(at_, at_ + std::min(kShown, end_ - at_),
                                  [](char c) { return c < ' ' || c > '~'; });
  error_ = stop == at_ ? fmt::format("expected {} but found byte {:#04x}", expected,
                                     static_cast<uint8_t>(*at_))
                       : fmt::format("expected {} at `{}`", expected, std::string_view(at_, stop));
  return false;
}

std::string& Record::NewString() {
  if (strings_used_ == strings_.size()) strings_.emplace_back();
  std::string& text = strings_[strings_used_++];
  text.clear();
  return text;
}

inline bool Record::ParseString(std::string_view& text) {
  const char* const start = at_;
  bool has_escape = false;
  for (; at_ != end_ && *at_ != '"'; ++at_) {
    if (*at_ != '\\') continue;
    has_escape = true;
    if (++at_ == end_) break;
  }
  if (at_ == end_) return false;
  text = {start, at_++};
  if (has_escape) {
    std::string& plain = NewString();
    Unescape(text, plain);
    text = plain;
  }
  return true;
}

bool Record::ParseObject(std::string_view prefix, int depth) {
  if (!Take('{')) return Fail("'{'");
  if (depth > kDeepest) return Fail(fmt::format("at most {} levels of nesting", kDeepest));
  while (!Take('}')) {
    std::string_view name;
    if (!Take('"')) return Fail("a key in double quotes");
    if (!ParseString(name)) return false;
    if (!Take(':')) return Fail("':'");
    if (!prefix.empty()) {
      name = NewString().append(prefix).append("/").append(name);
      joined_bytes_ += name.size();
      if (joined_bytes_ > kMostJoinedBytes) return Fail("at most 16 MiB of nested names");
    }
    if (!ParseValue(name, depth)) return false;
    if (!Take(',')) return Take('}') || Fail("',' or '}'");
  }
  return true;
}

inline bool Record::ParseValue(std::string_view name, int depth) {
  SkipSpace();
  if (at_ == end_) return false;
  if (*at_ == '{') return ParseObject(name, depth + 1);
  if (cells_.size() == tables::RowReader::kMostColumns) {
    return Fail("at most " + FormatCount(cells_.size(), "key"));
  }
  tables::Cell& cell = cells_.emplace_back();
  const char* const start = at_;
  bool is_whole = false;
  if (*at_ == '"') {
    ++at_;
    is_whole = ParseString(cell.text);
    cell.text = Trim(cell.text);
    cell.number = PlainNumber(cell.text);
  } else if (*at_ == '[') {
    is_whole = SkipList(depth);
    cell.text = {start, at_};
  } else {
    is_whole = ParseWord(cell);
  }
  is_whole ? names_.push_back(name) : cells_.pop_back();
  return is_whole;
}

// Python writes NaN, Infinity and -Infinity bare.
inline bool Record::ParseWord(tables::Cell& cell) {
  double number = 0;
  const char* const number_end = ParseNumberAt(at_, end_, number);
  if (number_end != nullptr && number_end != end_ && EndsWord(*number_end)) {
    cell = {{at_, number_end}, number};
    at_ = number_end;
    return true;
  }
  const std::string_view word(at_, std::find_if(at_, end_, EndsWord));
  if (word.data() + word.size() == end_) {
    at_ = end_;
    return false;
  }
  if (word != "null" && word != "true" && word != "false") return Fail("a value");
  at_ += word.size();
  return true;
}

bool Record::SkipList(int depth) {
  int open = 0;
  do {
    if (at_ == end_) return false;
    const char c = *at_++;
    if (std::string_view ignored; c == '"' && !ParseString(ignored)) return false;
    open += (c == '[' || c == '{' ? 1 : 0) - (c == ']' || c == '}' ? 1 : 0);
    if (depth + open > kDeepest) {
      return Fail(fmt::format("at most {} levels of nesting", kDeepest));
    }
  } while (open > 0);
  return true;
}

}  // namespace trainrules::json
