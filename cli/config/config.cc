#include "cli/config/config.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "cli/config/builtins.h"
#include "cli/config/rule_reader.h"
#include "outputs/terminal.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

bool Contains(const std::vector<std::string>& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

SourceSpec ReadSource(const Yaml& yaml, const fs::path& folder) {
  SourceSpec source;
  const Yaml* path = &yaml;
  if (yaml.kind == Yaml::Kind::kMap) {
    yaml.AllowKeys({"path", "run", "worker", "step", "pattern", "include", "exclude"});
    path = &yaml.Require("path");
    if (const Yaml* run = yaml.Find("run")) source.run = run->Text();
    if (const Yaml* worker = yaml.Find("worker")) source.worker = worker->Text();
    if (const Yaml* step = yaml.Find("step")) source.step = step->Text();
    if (const Yaml* pattern = yaml.Find("pattern"))
      source.pattern = Pattern(pattern->Scalar()).text();
    if (const Yaml* include = yaml.Find("include")) source.include = include->Texts();
    if (const Yaml* exclude = yaml.Find("exclude")) source.exclude = exclude->Texts();
  }
  std::string text = path->Text();
  if (text.empty()) path->Fail("the path is empty", "write . for the config's own folder");
  const char* home = std::getenv("HOME");
  if (text.starts_with("~/") && home != nullptr) text.replace(0, 1, home);
  source.path = text == "-" ? std::filesystem::path(text) : (folder / text).lexically_normal();
  return source;
}

// "default", or "default@1" for the rules that it had in that version.
const std::vector<std::string>& RulesOfPack(const Yaml& yaml, const std::vector<Pack>& packs) {
  std::vector<std::string> names;
  for (const Pack& pack : packs) {
    names.push_back(pack.name);
    if (yaml.Text() == pack.name) return pack.versions.back();
    for (size_t i = 0; i < pack.versions.size(); ++i) {
      names.push_back(pack.name + "@" + std::to_string(i + 1));
      if (yaml.Text() == names.back()) return pack.versions[i];
    }
  }
  yaml.Fail("unknown pack '" + yaml.Text() + "'", Suggest(yaml.Text(), names));
}

// The rules in force: those of the packs, as the config's own list changes them.
class RuleSet {
 public:
  explicit RuleSet(Origins& origins) : origins_(origins) { AddBuiltin(std::string(kDamagedInput)); }

  void AddPack(const Yaml& pack) {
    for (const std::string& name : RulesOfPack(pack, packs_)) AddBuiltin(name);
  }

  void AddEntry(const Yaml& entry) {
    if (entry.kind != Yaml::Kind::kMap) {
      entry.Fail("a rule is a mapping",
                 "write '- use: non_finite', or '- name: ...' for a new one");
    }
    const Yaml* use = entry.Find("use");
    RuleSpec spec = use != nullptr ? Used(entry, *use) : reader_.ReadRule(entry, /*required=*/true);
    const Yaml& name = entry.Require(entry.Find("name") != nullptr ? "name" : "use");
    if (!named_.insert(spec.name).second) {
      name.Fail("the rule '" + spec.name + "' is given twice",
                "join the two, or give one a 'name' of its own");
    }
    if (spec.name == kDamagedInput && &name != use) name.Fail("this name is reserved");

    // A config's rule takes the place of a built-in of its name, so new built-ins break no config.
    auto place = std::ranges::find(specs_, spec.name, &RuleSpec::name);
    if (place != specs_.end()) place = specs_.erase(place);
    const Yaml* enabled = entry.Find("enabled");
    if (enabled == nullptr || enabled->Boolean()) {
      specs_.insert(place, std::move(spec));
    } else {
      CompileRule(std::move(spec));  // Its errors should not wait for the day it is switched on.
    }
  }

  void CompileInto(Config& config) {
    for (RuleSpec& spec : specs_) {
      if (spec.name == kDamagedInput) {
        config.damaged_input = spec.cases.front();
      } else {
        config.rules.push_back(CompileRule(std::move(spec)));
      }
    }
    const std::vector<std::string> known = config.names.Collections();
    for (const SourceText& name : reader_.collections()) {
      if (Contains(known, name.text)) continue;
      config.warnings.emplace_back(
          name.origin, 0,
          "'" + name.text + "' is no built-in collection, so only data that records it will match",
          Suggest(name.text, known));
    }
  }

 private:
  void AddBuiltin(const std::string& name) {
    if (std::ranges::find(specs_, name, &RuleSpec::name) != specs_.end()) return;
    specs_.push_back(LoadBuiltinRule(name, origins_));
  }

  RuleSpec Used(const Yaml& entry, const Yaml& use) {
    const std::vector<std::string> names = BuiltinRuleNames();
    if (!Contains(names, use.Text())) {
      use.Fail("there is no built-in rule '" + use.Text() + "'", Suggest(use.Text(), names));
    }
    if (use.Text() == kDamagedInput) entry.AllowKeys({"use", "enabled", "severity"});
    RuleSpec spec = LoadBuiltinRule(use.Text(), origins_);
    reader_.Adjust(entry, spec);
    return spec;
  }

  Origins& origins_;
  std::vector<Pack> packs_ = LoadPacks(origins_);
  RuleReader reader_;
  std::vector<RuleSpec> specs_;
  std::set<std::string> named_;
};

}  // namespace

FailOn ParseFailOn(const SourceText& text) {
  if (text.text == "never") return std::nullopt;
  if (const auto severity = EnumNamed<Severity>(SeverityNames(), text.text)) return severity;
  throw LanguageError(text.origin, 0, "unknown severity '" + text.text + "'",
                      Suggest(text.text, {"info", "warning", "critical", "never"}));
}

Config DefaultConfig(Origins& origins) { return ParseConfig("<default>", "", origins); }

Config ParseConfig(const fs::path& path, std::string_view text, Origins& origins) {
  const Yaml yaml = ParseYaml(path, text, origins);
  yaml.AllowKeys({"version", "sources", "packs", "collections", "rules", "fail_on"});
  if (const Yaml* version = yaml.Find("version"); version != nullptr && version->Text() != "1") {
    version->Fail("this release reads configs of version 1, not " + version->Text());
  }

  Config config{.names = LoadNameTable(origins), .origin = yaml.source.origin};
  if (const Yaml* sources = yaml.Find("sources")) {
    for (const Yaml& source : sources->Items()) {
      config.sources.push_back(ReadSource(source, path.parent_path()));
    }
  }
  if (const Yaml* collections = yaml.Find("collections")) {
    for (const Yaml& entry : collections->Entries()) {
      config.names.custom.push_back({entry.key.text, entry.Texts()});
    }
  }
  if (const Yaml* fail_on = yaml.Find("fail_on")) config.fail_on = ParseFailOn(fail_on->Scalar());

  RuleSet rules(origins);
  const Yaml default_pack{Yaml::Kind::kScalar, {"default"}};
  const Yaml* packs = yaml.Find("packs");
  if (packs != nullptr && packs->kind == Yaml::Kind::kNull) {
    packs->Fail("'packs' needs a value", "write [default], or [] for none");
  }
  for (const Yaml& pack : (packs != nullptr ? *packs : default_pack).Items()) rules.AddPack(pack);
  if (const Yaml* entries = yaml.Find("rules")) {
    for (const Yaml& entry : entries->Items()) rules.AddEntry(entry);
  }
  rules.CompileInto(config);
  return config;
}

Config LoadConfig(const fs::path& path, Origins& origins) {
  constexpr uint64_t kLargestConfig = 1 << 20;
  try {
    const auto file = LocalStorage().Open(path);
    if (file->size() > kLargestConfig) throw ReadError("a config is at most 1 MiB");
    return ParseConfig(path, file->ReadString(0, file->size()), origins);
  } catch (const ReadError& error) {
    throw UsageError(Printable(path.string()) + ": error: " + error.what());
  }
}

}  // namespace trainrules
