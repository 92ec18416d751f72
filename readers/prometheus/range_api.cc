#include "readers/prometheus/range_api.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "model/text.h"
#include "model/unknown.h"
#include "net/url.h"
#include "readers/remote/retry.h"
#include "readers/text/number.h"

namespace trainrules::prometheus {
namespace {

using Json = simdjson::dom::element;

// A metric's name, matchers in braces, or both, and nothing else.
bool IsSelector(std::string_view text) {
  const auto in_name = [](char c) { return IsLetter(c) || IsDigit(c) || c == '_' || c == ':'; };
  if (text.empty() || IsDigit(text.front())) return false;
  text = Trim({std::ranges::find_if_not(text, in_name), text.end()});
  if (!text.starts_with('{')) return text.empty();
  char quote = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && c == '}') return i + 1 == text.size();
    if (quote == 0 && (c == '"' || c == '\'' || c == '`')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else if (c == '\\' && quote != '`') {
      ++i;
    }
  }
  return false;
}

std::string Seconds(int64_t milliseconds) {
  return fmt::format("{:.3f}", static_cast<double>(milliseconds) / 1000);
}

// Throws simdjson_error.
RangeResult::Series SeriesOf(Json json) {
  RangeResult::Series series;
  for (const auto [name, value] : simdjson::dom::object(json["metric"])) {
    series.labels[std::string(name)] = std::string_view(value);
  }
  // Native histograms come under another key.
  if (json["values"].error() != simdjson::SUCCESS) return series;
  for (const Json point : simdjson::dom::array(json["values"])) {
    const auto text = std::string_view(point.at(1));
    const double value = PlainNumber(text.substr(text.starts_with('+') ? 1 : 0));
    if (!IsKnown(value)) throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
    series.points.emplace_back(static_cast<double>(point.at(0)), value);
  }
  return series;
}

}  // namespace

RangeResult QueryRange(HttpCall server, const std::string& expression, const Grid& grid) {
  constexpr double kLongestQuery = 130;  // The server's own limit is two minutes.
  constexpr size_t kLongestMessage = 300;
  // Prometheus repeats a series' last sample for five minutes, which would hide that it has ended.
  const std::string query = IsSelector(Trim(expression)) ? fmt::format("last_over_time({}[{}ms])",
                                                                       Trim(expression), grid.step)
                                                         : expression;
  while (server.url.ends_with('/')) server.url.pop_back();
  server.url += "/api/v1/query_range";
  server.method = "POST";
  server.headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
  server.body = fmt::format("query={}&start={}&end={}&step={}", PercentEncode(query),
                            Seconds(grid.first), Seconds(grid.last), Seconds(grid.step));
  server.timeout_seconds = kLongestQuery;
  server.allow_compressed = true;
  const HttpReply reply = SendOnThisThread(server);

  simdjson::dom::parser parser;
  const simdjson::simdjson_result<Json> document = parser.parse(reply.body);
  if (std::string_view error; !reply.ok()) {
    if (document["error"].get(error) != simdjson::SUCCESS) FailAfter(reply, reply.Describe());
    FailAfter(reply,
              fmt::format("the query '{}' failed: {}", query, error.substr(0, kLongestMessage)));
  }
  try {
    RangeResult result;
    for (const Json series : simdjson::dom::array(document["data"]["result"])) {
      result.series.push_back(SeriesOf(series));
    }
    if (simdjson::dom::array warnings; document["warnings"].get(warnings) == simdjson::SUCCESS) {
      for (const Json warning : warnings) {
        result.warnings.emplace_back(std::string_view(warning).substr(0, kLongestMessage));
      }
    }
    return result;
  } catch (const simdjson::simdjson_error&) {
    FailForGood("the reply is not that of a range query; give the url below which /api/v1 lies");
  }
}

}  // namespace trainrules::prometheus
