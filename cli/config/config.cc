#include "cli/config/config.h"

#include <cstdlib>

#include "cli/config/builtins.h"
#include "cli/config/collectors.h"
#include "cli/config/delivery.h"
#include "cli/config/prometheus_source.h"
#include "cli/config/rule_set.h"
#include "cli/config/waivers.h"
#include "cli/config/yaml_file.h"
#include "readers/console/console_format.h"
#include "readers/remote/paths.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

SourceSpec ReadSource(const Yaml& yaml, const fs::path& folder) {
  if (yaml.kind == Yaml::Kind::kMap && yaml.Find("prometheus") != nullptr) {
    return ReadPrometheusSource(yaml, folder);
  }
  SourceSpec source;
  const Yaml* path = &yaml;
  if (yaml.kind == Yaml::Kind::kMap) {
    yaml.AllowKeys({"path", "run", "worker", "step", "pattern", "include", "exclude"});
    path = &yaml.Require("path");
    if (const Yaml* run = yaml.Find("run")) source.run = run->Text();
    if (const Yaml* worker = yaml.Find("worker")) source.worker = worker->Text();
    if (const Yaml* step = yaml.Find("step")) source.step = step->Text();
    if (const Yaml* pattern = yaml.Find("pattern")) {
      source.pattern = Pattern(pattern->Scalar()).text();
      if (const std::string fault = PatternFault(source.pattern); !fault.empty())
        pattern->Fail(fault);
    }
    if (const Yaml* include = yaml.Find("include")) source.include = include->Texts();
    if (const Yaml* exclude = yaml.Find("exclude")) source.exclude = exclude->Texts();
  }
  std::string text = path->Text();
  if (text.empty()) path->Fail("the path is empty", "write . for the config's own folder");
  const char* home = std::getenv("HOME");
  if (text.starts_with("~/") && home != nullptr) text.replace(0, 1, home);
  source.path = text == "-" ? std::filesystem::path(text) : ResolvePath(folder, text);
  return source;
}

}  // namespace

FailOn ParseFailOn(const SourceText& text) {
  if (text.text == "never") return std::nullopt;
  if (const auto severity = EnumNamed<Severity>(SeverityNames(), text.text)) return severity;
  throw LanguageError(text.origin, 0, "unknown severity '" + text.text + "'",
                      Suggest(text.text, {"info", "warning", "critical", "never"}));
}

Config DefaultConfig(Origins& origins, const std::vector<std::string>& more_packs) {
  return ParseConfig("<default>", "", origins, more_packs);
}

Config ParseConfig(const fs::path& path, std::string_view text, Origins& origins,
                   const std::vector<std::string>& more_packs) {
  const Yaml yaml = ParseYaml(path, text, origins);
  yaml.AllowKeys({"version", "description", "sources", "packs", "collections", "rules", "fail_on",
                  "job", "outputs", "actions", "baseline", "waivers"});
  Config config = ReadConfig(yaml, path.parent_path(), origins, more_packs);
  config.delivery = ReadDelivery(yaml, config, path.parent_path());
  return config;
}

Config ReadConfig(const Yaml& yaml, const fs::path& folder, Origins& origins,
                  const std::vector<std::string>& more_packs) {
  CheckVersion(yaml);
  Config config{.names = LoadNameTable(origins), .origin = yaml.source.origin};
  if (const Yaml* sources = yaml.Find("sources")) {
    for (const Yaml& source : sources->Items()) {
      if (auto collector = ReadCollector(source, folder)) {
        config.collectors.push_back(std::move(collector));
      } else {
        config.sources.push_back(ReadSource(source, folder));
      }
    }
  }
  if (const Yaml* fail_on = yaml.Find("fail_on")) config.fail_on = ParseFailOn(fail_on->Scalar());

  RuleSet rules(config, origins);
  if (yaml.Find("packs") == nullptr) rules.AddPack({"default"}, folder);
  rules.AddPacks(yaml, folder);
  for (const std::string& pack : more_packs) {
    rules.AddPack(origins.Add(origins.AddFile("--pack", pack), 0, pack), "");
  }
  if (const Yaml* baseline = yaml.Find("baseline")) {
    if (baseline->Items().empty()) baseline->Fail("'baseline' needs a file, or folders of runs");
    for (const Yaml& path : baseline->Items()) {
      path.Scalar();
      config.baseline_paths.push_back(ReadSource(path, folder).path);
    }
    rules.AddPack({std::string(kRegressionPack)}, folder);
  }
  rules.AddOwn(yaml);
  rules.Compile();
  if (const Yaml* waivers = yaml.Find("waivers")) ReadWaivers(*waivers, config);
  return config;
}

Config LoadConfig(const fs::path& path, Origins& origins,
                  const std::vector<std::string>& more_packs) {
  return ParseConfig(path, ReadYamlFile(path), origins, more_packs);
}

}  // namespace trainrules
