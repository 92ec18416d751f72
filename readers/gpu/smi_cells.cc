#include "readers/gpu/smi_cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>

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

}  // namespace

std::vector<std::string_view> SplitCells(std::string_view line) {
  std::vector<std::string_view> cells;
  for (size_t start = 0; start <= line.size();) {
    const size_t comma = std::min(line.find(',', start), line.size());
    std::string_view cell = Trim(line.substr(start, comma - start));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = Trim(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
    start = comma + 1;
  }
  return cells;
}

std::string FieldName(std::string_view header_cell) {
  return Lowercase(Trim(header_cell.substr(0, header_cell.find('['))));
}

bool IsHeader(const std::vector<std::string_view>& cells) {
  constexpr auto kReadings = std::to_array<std::string_view>(
      {"utilization.gpu", "utilization.memory", "memory.used", "memory.free", "memory.total",
       "power.draw", "temperature.gpu", "clocks.current.sm", "clocks.current.graphics"});
  return std::ranges::any_of(cells, [&](std::string_view cell) {
    return !cell.empty() && IsLetter(cell.front()) &&
           std::ranges::find(kReadings, FieldName(cell)) != kReadings.end();
  });
}

bool IsIdentifier(std::string_view field) {
  constexpr auto kFields = std::to_array<std::string_view>(
      {"timestamp", "index", "count", "name", "serial", "uuid", "compute_cap"});
  return std::ranges::find(kFields, field) != kFields.end() || field.ends_with("version") ||
         field.starts_with("pci.") || field.starts_with("inforom.");
}

bool IsMissing(std::string_view cell) {
  return cell.empty() || cell.front() == '[' || cell == "-" || Lowercase(cell) == "n/a";
}

std::optional<double> ParseReading(std::string_view cell) {
  if (cell == "Active") return 1;
  if (cell == "Not Active") return 0;
  if (cell.starts_with("0x")) {
    cell.remove_prefix(2);
    const auto mask = TakeNumber<uint64_t>(cell, 16);
    return mask && cell.empty() ? std::optional(static_cast<double>(*mask)) : std::nullopt;
  }
  const auto number = TakeNumber<double>(cell);
  const bool has_only_unit =
      std::ranges::all_of(Trim(cell), [](char c) { return IsLetter(c) || c == '%' || c == '/'; });
  return number && IsFinite(*number) && has_only_unit ? number : std::nullopt;
}

std::optional<double> TimestampParser::Parse(std::string_view cell) {
  constexpr size_t kMinuteLength = std::string_view("2026/07/14 09:00:").size();
  if (cell.size() <= kMinuteLength) return std::nullopt;
  if (cell.substr(0, kMinuteLength) != minute_) {
    std::array<int, 5> parts{};
    std::string_view rest = cell.substr(0, kMinuteLength);
    for (int& part : parts) {
      const auto number = TakeNumber<int>(rest);
      if (!number || rest.empty()) return std::nullopt;
      part = *number;
      rest.remove_prefix(1);
    }
    // A day or month first is ambiguous, and is not what nvidia-smi writes.
    if (parts[0] < 1970 || parts[1] < 1 || parts[1] > 12 || !rest.empty()) return std::nullopt;
    std::tm local{.tm_min = parts[4],
                  .tm_hour = parts[3],
                  .tm_mday = parts[2],
                  .tm_mon = parts[1] - 1,
                  .tm_year = parts[0] - 1900,
                  .tm_isdst = -1};
    minute_start_ = static_cast<double>(std::mktime(&local));
    minute_ = cell.substr(0, kMinuteLength);
  }
  cell.remove_prefix(kMinuteLength);
  const auto seconds = TakeNumber<double>(cell);
  if (!seconds || !cell.empty() || !(*seconds >= 0 && *seconds < 62)) return std::nullopt;
  return minute_start_ + *seconds;
}

}  // namespace trainrules::smi
