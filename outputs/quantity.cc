#include "outputs/quantity.h"

#include <fmt/core.h>

#include <cmath>
#include <initializer_list>
#include <string_view>

#include "model/unknown.h"

namespace trainrules {
namespace {

std::string Scaled(double value, double factor, std::initializer_list<std::string_view> units) {
  if (!IsKnown(value)) return "";
  if (value == 0) return "0";
  const auto* unit = units.begin();
  for (; unit + 1 != units.end() && std::abs(value) >= 999.5; ++unit) value /= factor;
  const double size = std::abs(value);
  const bool is_whole = unit == units.begin() && value == std::round(value);
  const int decimals = is_whole ? 0 : (size < 9.995 ? 1 : 0) + (size < 99.95 ? 1 : 0);
  return fmt::format("{:.{}f}{}", value, decimals, *unit);
}

}  // namespace

std::string TimeCell(double microseconds) {
  return Scaled(microseconds, 1000, {" µs", " ms", " s"});
}

std::string BytesCell(double bytes) {
  return Scaled(bytes, 1024, {" B", " KiB", " MiB", " GiB", " TiB"});
}

std::string AmountCell(double amount) {
  if (std::abs(amount) < 1e6) return fmt::format("{:.0f}", amount);
  return Scaled(amount, 1000, {"", " k", " M", " G", " T", " P"});
}

std::string ShareCell(double part, double whole) {
  return IsKnown(part) && whole > 0 ? fmt::format("{:.0f}%", 100 * part / whole) : "";
}

}  // namespace trainrules
