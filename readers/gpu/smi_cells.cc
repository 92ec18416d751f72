#include "readers/gpu/smi_cells.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/text.h"
#include "model/unknown.h"

namespace trainrules::smi {
namespace {

// Parses a number at the start of `text` and removes it.
template <typename T, typename... Base>
std::optional<T> TakeNumber(std::string_view& text, Base... base) {
  T number{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (result.ec != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<size_t>(result.ptr - text.data()));
  return number;
}

bool IsWellKnownReading(std::string_view cell) {
  constexpr auto kReadings = std::to_array<std::string_view>(
      {"utilization.gpu", "utilization.memory", "memory.used", "memory.free", "memory.total",
       "power.draw", "temperature.gpu", "clocks.current.sm", "clocks.current.graphics"});
  const size_t unit_end = cell.find(']');
  return !cell.empty() && IsLetter(cell.front()) &&
         (unit_end == std::string_view::npos || unit_end + 1 == cell.size()) &&
         std::ranges::find(kReadings, FieldName(cell)) != kReadings.end();
}

}  // namespace

Cells SplitCells(std::string_view line, char separator) {
  Cells cells;
  for (size_t start = 0; start <= line.size();) {
    const size_t first = line.find_first_not_of(' ', start);
    const bool opens_quote = first != std::string_view::npos && line[first] == '"';
    const size_t close = opens_quote ? line.find('"', first + 1) : std::string_view::npos;
    const size_t end = std::min(
        line.find(separator, close == std::string_view::npos ? start : close), line.size());
    std::string_view cell = Trim(line.substr(start, end - start));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = Trim(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
    start = end + 1;
  }
  return cells;
}

Cells SplitWords(std::string_view line) {
  constexpr std::string_view kGaps = " \t,";
  Cells words;
  for (size_t start = line.find_first_not_of(kGaps); start != std::string_view::npos;) {
    const size_t end = line.find_first_of(kGaps, start);
    words.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(kGaps, end);
  }
  return words;
}

std::string FieldName(std::string_view header_cell) {
  return Lowercase(Trim(header_cell.substr(0, header_cell.find('['))));
}

std::optional<char> HeaderSeparator(std::string_view line) {
  // Every field that shows a header has a dot between letters, which rows seldom have.
  const auto dot =
      std::ranges::adjacent_find(line, [](char a, char b) { return a == '.' && IsLetter(b); });
  // A command line lists the same fields.
  if (dot == line.end() || line.find('=') != std::string_view::npos) return std::nullopt;
  for (const char separator : {'\t', ';', ','}) {
    if (separator != ',' && line.find(separator) == std::string_view::npos) continue;
    if (std::ranges::any_of(SplitCells(line, separator), IsWellKnownReading)) return separator;
  }
  return std::nullopt;
}

bool IsIdentifier(std::string_view field) {
  constexpr auto kFields = std::to_array<std::string_view>(
      {"timestamp", "index", "count", "name", "serial", "compute_cap"});
  return std::ranges::find(kFields, field) != kFields.end() || field.ends_with("version") ||
         field.starts_with("pci.") || field.starts_with("inforom.") ||
         field.starts_with("platform.") || field.ends_with("uuid");
}

bool IsMissing(std::string_view cell) {
  if (cell.empty() || cell.front() == '[') return true;
  if (IsDigit(cell.front())) return false;
  const std::string word = Lowercase(cell);
  return word == "-" || word == "n/a" || word == "#n/a" || word == "na" || word == "nan" ||
         word == "err!";
}

std::string PlainNumber(std::string_view cell, bool is_whole) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  if (cell.empty() || !IsDigit(cell.front())) return std::string(cell);
  std::string number;
  for (; !cell.empty(); cell.remove_prefix(1)) {
    if (cell.starts_with(kNoBreakSpace) && cell.size() > 2) cell.remove_prefix(2);
    number += cell.front();
  }
  const size_t mark = number.find_first_of(",.");
  if (mark == std::string::npos) return number;
  const size_t decimals =
      std::min(number.find_first_not_of("0123456789", mark + 1), number.size()) - mark - 1;
  // nvidia-smi never prints three decimals, so these are thousands.
  if (const char c = number[mark]; decimals == 3 && mark <= 3 && (c == ',' || is_whole)) {
    std::erase(number, c);
  }
  std::ranges::replace(number, ',', '.');
  return number;
}

std::optional<double> ParseReading(std::string_view cell) {
  if (cell == "Active") return 1;
  if (cell == "Not Active") return 0;
  if (cell.starts_with("0x")) {
    cell.remove_prefix(2);
    const auto mask = TakeNumber<uint64_t>(cell, 16);
    return mask && cell.empty() ? std::optional(static_cast<double>(*mask)) : std::nullopt;
  }
  if (cell.starts_with('+')) cell.remove_prefix(1);
  const auto number = TakeNumber<double>(cell);
  const bool has_only_unit =
      std::ranges::all_of(Trim(cell), [](char c) { return IsLetter(c) || c == '%' || c == '/'; });
  return number && IsFinite(*number) && has_only_unit ? number : std::nullopt;
}

}  // namespace trainrules::smi
