#include "cli/config/prometheus_source.h"

#include <fmt/core.h>

#include "cli/config/delivery.h"
#include "engine/language/parser.h"
#include "net/url.h"
#include "readers/prometheus/feed_files.h"
#include "readers/remote/paths.h"
#include "readers/remote/retry.h"
#include "readers/text/number.h"
#include "readers/text/timestamp.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;
using prometheus::RangeQuery;

std::string AsText(const Yaml& yaml) {
  std::string text =
      fmt::format("{}={}:{}(", yaml.key.text, yaml.source.text.size(), yaml.source.text);
  for (const Yaml& child : yaml.children) text += AsText(child);
  return text + ")";
}

// Unknown for anything else.
double SecondsIn(const std::string& text) {
  try {
    const Syntax syntax = Parse({text});
    return syntax.kind == Syntax::Kind::kDuration || syntax.kind == Syntax::Kind::kNumber
               ? syntax.number
               : kUnknown;
  } catch (const LanguageError&) {
    return kUnknown;
  }
}

RangeQuery::Time ReadTime(const Yaml& yaml) {
  constexpr double kLongestAgo = 1e9;
  constexpr double kYear2286 = 1e10;
  const std::string& text = yaml.Text();
  if (text.starts_with('-')) {
    if (const double ago = SecondsIn(text.substr(1)); ago <= kLongestAgo) return {-ago, true};
  }
  const double time = TimestampParser().Parse(text).value_or(PlainNumber(text));
  if (!(time >= 0 && time < kYear2286)) {
    yaml.Fail("'" + yaml.key.text + "' takes a time",
              "for example: 2026-07-14T09:00:00Z, Unix seconds, or -2h for two hours ago");
  }
  return {time};
}

std::vector<RangeQuery::Expression> ReadExpressions(const Yaml& yaml) {
  const bool has_names = yaml.kind == Yaml::Kind::kMap;
  std::vector<RangeQuery::Expression> expressions;
  for (const Yaml& one : has_names ? yaml.Entries() : yaml.Items()) {
    if (one.kind != Yaml::Kind::kScalar || Trim(one.Text()).empty()) {
      one.Fail("this is no query", "put one that starts with { in quotes");
    }
    expressions.push_back({has_names ? one.key.text : "", std::string(Trim(one.Text()))});
  }
  if (expressions.empty()) yaml.Fail("there is no query", "for example: DCGM_FI_DEV_GPU_UTIL");
  return expressions;
}

void ReadServer(const Yaml& yaml, const fs::path& folder, RangeQuery& query) {
  const Yaml& address = yaml.Require("url");
  const Setting url = ReadSetting(address);
  const std::optional<Url> parts = Url::Parse(url.written);
  if (!url.is_file && !url.written.starts_with("${") &&
      (!parts || (parts->scheme != "http" && parts->scheme != "https"))) {
    address.Fail("the url must start with http:// or https://",
                 "for example: http://localhost:9090");
  }
  const bool is_plain = !url.is_file && parts && parts->authority.find('$') == std::string::npos;
  query.server_name = is_plain ? parts->authority : "server";

  std::vector<std::pair<std::string, Setting>> headers;
  if (const Yaml* given = yaml.Find("headers")) headers = ReadHeaders(*given);
  const Yaml* certificates = yaml.Find("ca_file");
  const Setting ca_file = certificates == nullptr ? Setting() : ReadSetting(*certificates);
  query.server = [url, headers, ca_file, folder] {
    const auto value_of = [&](Setting setting) {
      try {
        setting.Resolve(folder);
      } catch (const DeliveryError& error) {
        FailForGood(error.what());
      }
      return setting.value;
    };
    HttpCall call{.url = value_of(url)};
    for (const auto& [name, value] : headers) call.headers.emplace_back(name, value_of(value));
    if (!ca_file.written.empty()) call.ca_file = PathFrom(folder, value_of(ca_file));
    return call;
  };
}

}  // namespace

SourceSpec ReadPrometheusSource(const Yaml& item, const fs::path& folder) {
  const Yaml& yaml = item.Require("prometheus");
  for (const Yaml& entry : item.Entries()) {
    if (&entry == &yaml) continue;
    throw LanguageError(entry.key.origin, 0, "'" + entry.key.text + "' stands beside 'prometheus'",
                        "indent it to make it a setting, or start a new item with '-'");
  }
  if (yaml.kind != Yaml::Kind::kMap) {
    yaml.Fail("'prometheus' needs a url and a query",
              "for example: {url: 'http://localhost:9090', query: DCGM_FI_DEV_GPU_UTIL}");
  }
  yaml.AllowKeys({"url", "query", "start", "end", "every", "headers", "ca_file", "run", "worker"});
  RangeQuery query{.identity = AsText(yaml)};
  ReadServer(yaml, folder, query);
  query.expressions = ReadExpressions(yaml.Require("query"));
  if (const Yaml* start = yaml.Find("start")) query.start = ReadTime(*start);
  if (const Yaml* end = yaml.Find("end")) {
    query.end = ReadTime(*end);
    if (query.start && query.start->is_from_now == query.end->is_from_now &&
        query.end->seconds < query.start->seconds) {
      end->Fail("'end' is before 'start'");
    }
  }
  if (const Yaml* every = yaml.Find("every")) {
    query.every_seconds = SecondsIn(every->Text());
    if (!(query.every_seconds >= 0.1 && query.every_seconds <= 24 * 3600)) {
      every->Fail("'every' takes a time from 100ms to 24h", "for example: 30s");
    }
  }
  SourceSpec source{prometheus::AddQuery(std::move(query))};
  if (const Yaml* run = yaml.Find("run")) source.run = run->Text();
  if (const Yaml* worker = yaml.Find("worker")) source.worker = worker->Text();
  return source;
}

bool IsPrometheusSource(const SourceSpec& source) {
  return SchemeOf(source.path) == kPrometheusScheme;
}

}  // namespace trainrules
