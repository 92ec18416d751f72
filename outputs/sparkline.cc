#include "outputs/sparkline.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace trainrules {

std::string Sparkline(std::span<const Point> points) {
  constexpr std::array<std::string_view, 8> kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  double low = kInfinity;
  double high = -kInfinity;
  for (const Point& point : points) {
    if (!IsFinite(point.value)) continue;
    low = std::min(low, point.value);
    high = std::max(high, point.value);
  }
  const bool logarithmic = low > 0 && high > 1000 * low;
  // Halving keeps the difference of huge values finite.
  const auto scale = [&](double value) { return logarithmic ? std::log(value) : value / 2; };

  std::string line;
  for (const Point& point : points) {
    if (!IsFinite(point.value)) {
      line += IsKnown(point.value) ? "×" : "·";
      continue;
    }
    const double range = scale(high) - scale(low);
    const double height = range > 0 ? (scale(point.value) - scale(low)) / range : 0;
    line += kBars.at(static_cast<size_t>(std::lround(height * (kBars.size() - 1))));
  }
  return line;
}

}  // namespace trainrules
