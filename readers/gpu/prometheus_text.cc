#include "readers/gpu/prometheus_text.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "model/text.h"

namespace trainrules::prometheus {
namespace {

// Each of these parses the start of `text`, and removes it with the spaces after it.

bool Take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text = Trim(text.substr(1));
  return true;
}

std::string_view TakeName(std::string_view& text) {
  const auto end = std::ranges::find_if_not(
      text, [](char c) { return IsLetter(c) || IsDigit(c) || c == '_' || c == ':'; });
  const std::string_view name(text.begin(), end);
  text = Trim(text.substr(name.size()));
  return name;
}

std::optional<std::string> TakeQuoted(std::string_view& text) {
  if (!text.starts_with('"')) return std::nullopt;
  std::string content;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"') {
      text = Trim(text.substr(i + 1));
      return content;
    }
    const bool is_escaped = text[i] == '\\' && i + 1 < text.size();
    if (is_escaped) ++i;
    content += is_escaped && text[i] == 'n' ? '\n' : text[i];
  }
  return std::nullopt;
}

template <typename T>
std::optional<T> TakeNumber(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T number{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || (result.ptr != end && !IsSpace(*result.ptr))) return std::nullopt;
  text = Trim({result.ptr, end});
  return number;
}

bool TakeLabels(std::string_view& text, Metric& metric) {
  while (!Take(text, '}')) {
    const std::string_view name = TakeName(text);
    if (name.empty() || !Take(text, '=')) return false;
    std::optional<std::string> value = TakeQuoted(text);
    if (!value || (!Take(text, ',') && !text.starts_with('}'))) return false;
    metric.labels.emplace_back(name, std::move(*value));
  }
  return true;
}

}  // namespace

std::string_view Metric::Label(std::string_view label) const {
  for (const auto& entry : labels) {
    if (entry.first == label) return entry.second;
  }
  return {};
}

std::optional<Metric> ParseMetric(std::string_view line) {
  line = Trim(line);
  Metric metric{.name = TakeName(line)};
  if (metric.name.empty() || IsDigit(metric.name.front())) return std::nullopt;
  if (Take(line, '{') && !TakeLabels(line, metric)) return std::nullopt;
  const std::optional<double> value = TakeNumber<double>(line);
  if (!value) return std::nullopt;
  metric.value = FromData(*value);
  if (line.empty()) return metric;
  const std::optional<int64_t> milliseconds = TakeNumber<int64_t>(line);
  if (!milliseconds || !line.empty()) return std::nullopt;
  metric.time = static_cast<double>(*milliseconds) / 1000;
  return metric;
}

}  // namespace trainrules::prometheus
