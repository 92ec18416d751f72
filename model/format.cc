#include "model/format.h"

#include <fmt/core.h>

#include <cmath>

#include "model/unknown.h"

namespace trainrules {
namespace {

std::string FormatNonFinite(double value) {
  if (!IsKnown(value)) return "unknown";
  if (std::isnan(value)) return "NaN";
  return value > 0 ? "Infinity" : "-Infinity";
}

}  // namespace

std::string FormatNumber(double value) {
  if (!IsFinite(value)) return FormatNonFinite(value);
  const bool whole = value == std::floor(value) && std::abs(value) < 1e12;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

std::string FormatExact(double value) {
  return IsFinite(value) ? fmt::format("{}", value) : FormatNonFinite(value);
}

std::string FormatCount(uint64_t count, std::string_view noun, std::string_view plural) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  if (count == 1) return fmt::format("{} {}", text, noun);
  return plural.empty() ? fmt::format("{} {}s", text, noun) : fmt::format("{} {}", text, plural);
}

std::string FormatDuration(double seconds) {
  if (!IsFinite(seconds) || seconds < 60 || seconds > 1e12) return FormatNumber(seconds) + "s";
  const auto whole = static_cast<int64_t>(std::round(seconds));
  const bool hours = whole >= 3600;
  const int64_t large = hours ? whole / 3600 : whole / 60;
  const int64_t small = hours ? whole % 3600 / 60 : whole % 60;
  std::string text = fmt::format("{}{}", large, hours ? "h" : "m");
  if (small != 0) text += fmt::format(" {}{}", small, hours ? "m" : "s");
  return text;
}

}  // namespace trainrules
