#include "readers/tables/cell.h"

#include <algorithm>
#include <array>
#include <string>

#include "model/text.h"
#include "readers/text/number.h"

namespace trainrules::tables {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kLongestNumber = 400;

bool IsMissing(std::string_view text) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"", "-", "--", "na", "n/a", "<na>", "#n/a", "[n/a]", "null", "none"});
  return text.size() <= 5 && std::ranges::find(kWords, Lowercase(text)) != kWords.end();
}

// Leaves the number of "tensor(0.5, device='cuda:0')", "np.float32(0.5)" or "[0.5]".
std::string_view Unwrap(std::string_view text) {
  if (const size_t opening = NumberWrapperLength(text); opening > 0 && text.ends_with(')')) {
    text.remove_prefix(opening);
    text = text.substr(0, text.find_first_of(",)"));
  }
  if (text.starts_with('[') && text.ends_with(']') && text.find(',') == kNowhere) {
    text = Trim(text.substr(1, text.size() - 2));
  }
  if (text.ends_with('%')) text = Trim(text.substr(0, text.size() - 1));
  if (text.starts_with('+')) text.remove_prefix(1);
  return text;
}

// Spaces and apostrophes between thousands become '_', and the typographic minus '-'.
std::string Simplify(std::string_view text) {
  constexpr auto kForms = std::to_array<std::pair<std::string_view, char>>(
      {{" ", '_'}, {"'", '_'}, {"\u00A0", '_'}, {"\u202F", '_'}, {"\u2212", '-'}});
  std::string simple;
  // Spreadsheets also write -5 as "(5)" or "5-".
  const bool in_brackets = text.starts_with('(') && text.ends_with(')');
  if (in_brackets || text.ends_with('-')) {
    simple = "-";
    text.remove_prefix(in_brackets ? 1 : 0);
    text.remove_suffix(1);
  }
  while (!text.empty()) {
    const auto* form =
        std::ranges::find_if(kForms, [text](const auto& f) { return text.starts_with(f.first); });
    simple += form == kForms.end() ? text.front() : form->second;
    text.remove_prefix(form == kForms.end() ? 1 : form->first.size());
  }
  return simple;
}

// The number, if `mark` is the decimal mark and any other stands between groups of three digits.
double NumberWithMark(std::string_view text, char mark) {
  const size_t sign = text.starts_with('-') ? 1 : 0;
  const size_t whole_end = std::min({text.find(mark), text.find_first_of("eE"), text.size()});
  const std::string_view whole = text.substr(sign, whole_end - sign);
  const size_t first_gap = whole.find_first_of(".,_");
  std::string plain(text.substr(0, sign));
  if (first_gap == kNowhere) {
    plain += whole;
  } else {
    if (first_gap == 0 || first_gap > 3 || whole[0] == '0' || (whole.size() - first_gap) % 4 != 0) {
      return kUnknown;
    }
    for (size_t i = 0; i < whole.size(); ++i) {
      const bool is_gap = i >= first_gap && (i - first_gap) % 4 == 0;
      if (is_gap ? whole[i] != whole[first_gap] : !IsDigit(whole[i])) return kUnknown;
      if (!is_gap) plain += whole[i];
    }
  }
  const size_t fraction = plain.size();
  plain += text.substr(whole_end);
  if (fraction < plain.size() && plain[fraction] == mark) plain[fraction] = '.';
  return PlainNumber(plain);
}

struct Readings {
  double with_point = kUnknown;
  double with_comma = kUnknown;
};

Readings ReadBothWays(std::string_view text) {
  text = Unwrap(text);
  if (text.empty() || text.size() > kLongestNumber) return {};
  if (IsLetter(text.front())) return {PlainNumber(text), PlainNumber(text)};
  const std::string simple = Simplify(text);
  return {NumberWithMark(simple, '.'), NumberWithMark(simple, ',')};
}

}  // namespace

void Notation::Learn(std::span<Cell> cells, char separator) {
  if (saw_point_ && !saw_comma_) return;
  for (const Cell& cell : cells) {
    if (cell.text.find_first_of(".,") == kNowhere) continue;
    const Readings readings = ReadBothWays(cell.text);
    saw_point_ = saw_point_ || (IsKnown(readings.with_point) && !IsKnown(readings.with_comma));
    saw_comma_ = saw_comma_ || (IsKnown(readings.with_comma) && !IsKnown(readings.with_point));
  }
  // Between commas, a quoted "0,1" among decimal points is a list.
  if (saw_point_ && separator == ',') saw_comma_ = false;
  if (!saw_comma_) return;
  for (Cell& cell : cells) {
    if (cell.text.find('.') != kNowhere) cell.number = kUnknown;
  }
}

Notation::Reading Notation::Read(std::string_view text) const {
  if (IsMissing(text)) return {Kind::kMissing};
  const auto [with_point, with_comma] = ReadBothWays(text);
  if (!IsKnown(with_point) && !IsKnown(with_comma)) return {Kind::kText};
  if (!IsKnown(with_point)) return {Kind::kNumber, with_comma};
  if (!IsKnown(with_comma) || !IsFinite(with_point) || with_point == with_comma) {
    return {Kind::kNumber, with_point};
  }
  if (saw_point_ != saw_comma_) return {Kind::kNumber, saw_point_ ? with_point : with_comma};
  if (!saw_comma_ && text.find(',') == kNowhere) return {Kind::kNumber, with_point};
  return {Kind::kAmbiguous};
}

}  // namespace trainrules::tables
