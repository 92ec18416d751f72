#include "readers/text/timestamp.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>

#include "model/text.h"

namespace trainrules {
namespace {

constexpr size_t kMinuteLength = std::string_view("2026/07/14 09:00:").size();

std::optional<int> TakeTwoDigits(std::string_view& text) {
  if (text.size() < 2 || !IsDigit(text[0]) || !IsDigit(text[1])) return std::nullopt;
  const int number = (text[0] - '0') * 10 + (text[1] - '0');
  text.remove_prefix(2);
  return number;
}

double TakeFraction(std::string_view& text) {
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || !IsDigit(text[1])) return 0;
  double digits = 0;
  double scale = 1;
  for (text.remove_prefix(1); !text.empty() && IsDigit(text[0]); text.remove_prefix(1)) {
    if (scale > 1e9) continue;
    digits = digits * 10 + (text[0] - '0');
    scale *= 10;
  }
  return digits / scale;
}

// Seconds east of UTC.
std::optional<int> TakeZone(std::string_view& text) {
  if (text.starts_with('Z')) {
    text.remove_prefix(1);
    return 0;
  }
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  std::string_view rest = text.substr(1);
  const std::optional<int> hours = TakeTwoDigits(rest);
  if (rest.starts_with(':')) rest.remove_prefix(1);
  const std::optional<int> minutes = TakeTwoDigits(rest);
  if (!hours || !minutes) return std::nullopt;
  const int sign = text[0] == '-' ? -1 : 1;
  text = rest;
  return sign * (*hours * 3600 + *minutes * 60);
}

// "Sat Jan 24 21:52:14 2026", with or without a zone's name. Only UTC's name is unambiguous.
std::optional<double> ParseNamedDate(std::string_view text) {
  std::string date;
  bool is_utc = false;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text = Trim(text.substr(word.size()));
    is_utc = is_utc || word == "UTC" || word == "GMT";
    if (word.size() < 3 || !std::ranges::all_of(word, IsUpper)) date.append(word).append(" ");
  }
  for (const char* layout : {"%a %b %d %H:%M:%S %Y ", "%a %b %d %I:%M:%S %p %Y ",
                             "%a %d %b %H:%M:%S %Y ", "%a %d %b %Y %I:%M:%S %p "}) {
    std::tm time{.tm_isdst = -1};
    const char* end = ::strptime(date.c_str(), layout, &time);
    if (end == nullptr || *end != '\0') continue;
    return static_cast<double>(is_utc ? ::timegm(&time) : std::mktime(&time));
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> TimestampParser::ParseDateLine(std::string_view line) {
  constexpr std::string_view kDecoration = " =-*[]";
  constexpr size_t kLongestDate = 40;
  line = line.substr(0, line.find_last_not_of(kDecoration) + 1);
  line.remove_prefix(std::min(line.find_first_not_of(kDecoration), line.size()));
  if (line.empty() || line.size() > kLongestDate) return std::nullopt;
  if (!IsDigit(line.front())) return ParseNamedDate(line);
  double seconds = 0;
  const char* end = line.data() + line.size();
  if (std::from_chars(line.data(), end, seconds).ptr != end) return Parse(line);
  return seconds >= 1e9 && seconds < 1e10 ? std::optional(seconds) : std::nullopt;
}

std::optional<double> TimestampParser::Parse(std::string_view text) {
  const std::optional<double> time = Take(text);
  return text.empty() ? time : std::nullopt;
}

std::optional<double> TimestampParser::Take(std::string_view& text) {
  if (text.size() <= kMinuteLength) return std::nullopt;
  const std::string_view minute = text.substr(0, kMinuteLength);
  if (minute != minute_ && !ReadMinute(minute)) return std::nullopt;
  std::string_view rest = text.substr(kMinuteLength);
  const std::optional<int> whole = TakeTwoDigits(rest);
  if (!whole || *whole > 61) return std::nullopt;
  const double seconds = *whole + TakeFraction(rest);
  const std::optional<int> zone = TakeZone(rest);
  text = rest;
  return (zone ? utc_minute_ - *zone : local_minute_) + seconds;
}

bool TimestampParser::ReadMinute(std::string_view text) {
  std::array<int, 5> parts{};
  const char* next = text.data();
  const char* end = next + text.size();
  for (int& part : parts) {
    const auto result = std::from_chars(next, end, part);
    if (result.ec != std::errc() || result.ptr == end) return false;
    next = result.ptr + 1;
  }
  // A day or month first is ambiguous.
  if (parts[0] < 1970 || parts[1] < 1 || parts[1] > 12 || parts[2] < 1 || parts[2] > 31 ||
      parts[3] > 23 || parts[4] > 59 || next != end) {
    return false;
  }
  std::tm local{.tm_min = parts[4],
                .tm_hour = parts[3],
                .tm_mday = parts[2],
                .tm_mon = parts[1] - 1,
                .tm_year = parts[0] - 1900,
                .tm_isdst = -1};
  std::tm utc = local;
  local_minute_ = static_cast<double>(std::mktime(&local));
  utc_minute_ = static_cast<double>(::timegm(&utc));
  minute_ = text;
  return true;
}

}  // namespace trainrules
