#include "readers/console/number.h"

#include <algorithm>
#include <array>
#include <string>

#include "model/text.h"
#include "model/unknown.h"
#include "readers/text/number.h"

namespace trainrules::console {
namespace {

char At(std::string_view text, size_t i) { return i < text.size() ? text[i] : '\0'; }

size_t SkipDigits(std::string_view text, size_t i) {
  while (IsDigit(At(text, i))) ++i;
  return i;
}

// Each of these returns where the number that starts at `start` ends, or 0.

size_t ReadNonFinite(std::string_view text, size_t start, Number& number) {
  const auto spells = [&](std::string_view word) {
    return std::ranges::equal(text.substr(start, word.size()), word,
                              [](char a, char b) { return (a | 0x20) == b; });
  };
  for (const std::string_view word : {"nan", "infinity", "inf"}) {
    if (!spells(word)) continue;
    number.value = word == "nan" ? kNan : kInfinity;
    return start + word.size();
  }
  return 0;
}

size_t ReadFinite(std::string_view text, size_t start, Number& number) {
  size_t end = SkipDigits(text, start);
  const size_t first_group = end;
  if (end > start && end - start <= 3 && text[start] != '0') {
    while (At(text, end) == ',' && SkipDigits(text, end + 1) == end + 4) end += 4;
  }
  const size_t integer_end = end;
  // NumPy and PyTorch print "2." and "1.e-05".
  const bool has_point = At(text, end) == '.' && At(text, end + 1) != '.';
  if (has_point) end = SkipDigits(text, end + 1);
  if ((At(text, end) | 0x20) == 'e') {
    const size_t digits = end + (At(text, end + 1) == '-' || At(text, end + 1) == '+' ? 2 : 1);
    if (IsDigit(At(text, digits))) end = SkipDigits(text, digits);
  }
  number.is_integer = end == integer_end;

  std::string_view digits = text.substr(start, end - start);
  std::string ungrouped;
  if (integer_end != first_group) {
    std::ranges::remove_copy(digits, std::back_inserter(ungrouped), ',');
    digits = ungrouped;
  }
  number.value = PlainNumber(digits);
  return IsKnown(number.value) ? end : 0;
}

}  // namespace

int Number::SignificantDigits() const {
  int count = 0;
  for (const char c : text.substr(0, text.find_first_of("eE"))) {
    if (IsDigit(c) && (count > 0 || c != '0')) ++count;
  }
  return count;
}

bool IsUnit(std::string_view word) {
  constexpr auto kUnits = std::to_array<std::string_view>(
      {"ms",  "s",   "sec", "secs", "seconds", "us", "ns", "min", "h",  "GiB",
       "MiB", "KiB", "GB",  "MB",   "KB",      "G",  "Gb", "Mb",  "it", "x"});
  return std::ranges::find(kUnits, word) != kUnits.end();
}

std::optional<Number> TakeNumber(std::string_view& text) {
  const size_t start = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const char first = At(text, start);
  Number number;
  size_t end = 0;
  if (IsDigit(first) || (first == '.' && IsDigit(At(text, start + 1)))) {
    end = ReadFinite(text, start, number);
  } else if ((first | 0x20) == 'n' || (first | 0x20) == 'i') {
    end = ReadNonFinite(text, start, number);
  }
  if (end == 0) return std::nullopt;
  if (text[0] == '-') number.value = FromData(-number.value);
  number.text = text.substr(0, end);

  size_t unit_end = end;
  while (IsLetter(At(text, unit_end))) ++unit_end;
  if (unit_end > end && !IsUnit(text.substr(end, unit_end - end))) return std::nullopt;
  if (At(text, end) == '%') ++unit_end;
  number.unit = text.substr(end, unit_end - end);

  const char next = At(text, unit_end);
  const bool is_joint =
      next == ':' || next == '-' || next == '.' || (next == ',' && number.is_integer);
  if (next == '_' || IsDigit(next) || (is_joint && IsDigit(At(text, unit_end + 1)))) {
    return std::nullopt;
  }
  text.remove_prefix(unit_end);
  return number;
}

}  // namespace trainrules::console
