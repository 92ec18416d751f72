#include "cli/config/collectors.h"

#include "engine/language/parser.h"
#include "net/url.h"
#include "outputs/delivery/setting.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;
using SourceKind = CollectorSource::Kind;

// Its variables are read when the watch starts.
std::string ReadWithVariables(const Yaml& yaml) {
  try {
    CheckVariables(yaml.Text());
  } catch (const DeliveryError& error) {
    yaml.Fail("this is not a variable", error.what());
  }
  return yaml.Text();
}

CollectorSource::Pairs ReadPairs(const Yaml& yaml) {
  CollectorSource::Pairs pairs;
  for (const Yaml& entry : yaml.Entries()) {
    pairs.emplace_back(entry.key.text, ReadWithVariables(entry));
  }
  return pairs;
}

double ReadPeriod(const Yaml& yaml) {
  const Syntax syntax = Parse(yaml.Scalar());
  const bool is_time =
      syntax.kind == Syntax::Kind::kDuration || syntax.kind == Syntax::Kind::kNumber;
  if (!is_time || !(syntax.number >= CollectorSource::kShortestSeconds && syntax.number <= 3600)) {
    yaml.Fail("'every' takes a time from 50ms to 1h", "for example: 5s");
  }
  return syntax.number;
}

void ReadUrl(const Yaml& yaml, CollectorSource& source) {
  source.url = ReadWithVariables(yaml);
  if (source.url.starts_with("${")) return;
  const std::optional<Url> url = Url::Parse(source.url);
  if (!url || (url->scheme != "http" && url->scheme != "https")) {
    yaml.Fail("the url must start with http:// or https://",
              "for example: http://localhost:9400/metrics");
  }
}

void ReadSettings(const Yaml& yaml, const fs::path& folder, CollectorSource& source) {
  if (source.kind == SourceKind::kScrape) {
    yaml.AllowKeys({"url", "every", "log", "worker", "names", "labels", "headers"});
    ReadUrl(yaml.Require("url"), source);
  } else {
    yaml.AllowKeys({"every", "log", "worker", "pid_file", "proc",
                    source.kind == SourceKind::kNvml ? "devices" : "cgroup"});
  }
  const auto read_path = [&](std::string_view key, fs::path& path) {
    const Yaml* value = yaml.Find(key);
    if (value == nullptr) return;
    if (value->Text().empty()) value->Fail("the path is empty");
    path = PathFrom(folder, value->Text());
  };
  read_path("log", source.log.path);
  read_path("pid_file", source.pid_file);
  read_path("proc", source.proc);
  read_path("cgroup", source.cgroup);
  if (const Yaml* every = yaml.Find("every")) source.every_seconds = ReadPeriod(*every);
  if (const Yaml* worker = yaml.Find("worker")) source.worker = ReadWithVariables(*worker);
  if (const Yaml* devices = yaml.Find("devices")) source.devices = devices->Texts();
  if (const Yaml* names = yaml.Find("names")) source.names = names->Texts();
  if (const Yaml* labels = yaml.Find("labels")) source.labels = ReadPairs(*labels);
  if (const Yaml* headers = yaml.Find("headers")) source.headers = ReadPairs(*headers);
}

}  // namespace

std::shared_ptr<const CollectorSource> ReadCollector(const Yaml& item, const fs::path& folder) {
  if (item.kind != Yaml::Kind::kMap || item.Find("path") != nullptr) return nullptr;
  for (const SourceKind kind : {SourceKind::kNvml, SourceKind::kHost, SourceKind::kScrape}) {
    CollectorSource source{.kind = kind, .every_seconds = kind == SourceKind::kScrape ? 10.0 : 2.0};
    const Yaml* settings = item.Find(source.name());
    if (settings == nullptr) continue;
    for (const Yaml& entry : item.Entries()) {
      if (&entry == settings) continue;
      throw LanguageError(entry.key.origin, 0,
                          "'" + entry.key.text + "' stands beside '" + settings->key.text + "'",
                          "indent it to make it a setting, or start a new item with '-'");
    }
    if (kind == SourceKind::kScrape && settings->kind == Yaml::Kind::kScalar) {
      ReadUrl(*settings, source);
    } else {
      ReadSettings(*settings, folder, source);
    }
    return std::make_shared<const CollectorSource>(std::move(source));
  }
  for (const Yaml& entry : item.Entries()) {
    const std::string hint = Suggest(entry.key.text, {"nvml", "host", "scrape"});
    if (!hint.starts_with("did you mean")) continue;
    throw LanguageError(entry.key.origin, 0, "unknown key '" + entry.key.text + "'", hint);
  }
  return nullptr;
}

}  // namespace trainrules
