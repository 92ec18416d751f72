#include "cli/config/rule_set.h"

#include <algorithm>

#include "cli/config/yaml_file.h"
#include "readers/remote/paths.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

bool Contains(const std::vector<std::string>& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

// "default", or "default@1" for the rules that it had in that version.
const std::vector<std::string>& RulesOfPack(const SourceText& name,
                                            const std::vector<Pack>& packs) {
  std::vector<std::string> names;
  for (const Pack& pack : packs) {
    names.push_back(pack.name);
    if (name.text == pack.name) return pack.versions.back();
    for (size_t i = 0; i < pack.versions.size(); ++i) {
      names.push_back(pack.name + "@" + std::to_string(i + 1));
      if (name.text == names.back()) return pack.versions[i];
    }
  }
  const std::string hint = Suggest(name.text, names);
  throw LanguageError(name.origin, 0, "unknown pack '" + name.text + "'",
                      hint.empty() ? "see 'rules list'; a pack of your own ends in .yaml" : hint);
}

}  // namespace

RuleSet::RuleSet(Config& config, Origins& origins)
    : config_(config), origins_(origins), packs_(LoadPacks(origins)) {
  AddBuiltin(std::string(kDamagedInput));
}

void RuleSet::AddPack(const SourceText& name, const fs::path& folder) {
  if (IsYamlPath(name.text)) {
    AddPackFile(name, ResolvePath(folder, name.text));
    return;
  }
  // Naming a pack again must not undo the version that it was pinned to.
  if (!added_packs_.insert(name.text.substr(0, name.text.find('@'))).second &&
      name.text.find('@') == std::string::npos) {
    return;
  }
  for (const std::string& rule : RulesOfPack(name, packs_)) AddBuiltin(rule);
}

void RuleSet::AddPacks(const Yaml& file, const fs::path& folder) {
  const Yaml* packs = file.Find("packs");
  if (packs == nullptr) return;
  if (packs->kind == Yaml::Kind::kNull) {
    packs->Fail("'packs' needs a value", "write [default], or [] for none");
  }
  for (const Yaml& pack : packs->Items()) AddPack(pack.Scalar(), folder);
}

void RuleSet::AddPackFile(const SourceText& name, const fs::path& path) {
  constexpr int kMostPackFiles = 64;
  if (++pack_files_ > kMostPackFiles) {
    throw LanguageError(name.origin, 0, "over 64 pack files", "does a pack list itself?");
  }
  std::string text;
  try {
    text = ReadYamlFile(path);
  } catch (const UsageError& error) {
    throw LanguageError(name.origin, 0, "cannot read this pack", error.what());
  }
  const Yaml file = ParseYaml(path, text, origins_);
  file.AllowKeys({"version", "description", "packs", "collections", "rules"});
  CheckVersion(file);
  AddPacks(file, path.parent_path());
  AddEntries(file, /*of_pack=*/true);
}

void RuleSet::AddEntries(const Yaml& file, bool of_pack) {
  if (const Yaml* collections = file.Find("collections")) {
    for (const Yaml& entry : collections->Entries()) {
      config_.names.custom.push_back({entry.key.text, entry.Texts()});
    }
  }
  if (const Yaml* entries = file.Find("rules")) {
    std::set<std::string> named;
    for (const Yaml& entry : entries->Items()) AddEntry(entry, of_pack, named);
  }
}

void RuleSet::AddEntry(const Yaml& entry, bool of_pack, std::set<std::string>& named) {
  if (entry.kind != Yaml::Kind::kMap) {
    entry.Fail("a rule is a mapping", "write '- use: NAME', or '- name: ...' for a new one");
  }
  const Yaml* use = entry.Find("use");
  // A pack serves many jobs, so its rules wake when their data appears, as built-ins do.
  RuleSpec spec = use != nullptr ? Used(entry, *use) : reader_.ReadRule(entry, !of_pack);
  const Yaml& name = entry.Require(entry.Find("name") != nullptr ? "name" : "use");
  if (!named.insert(spec.name).second) {
    name.Fail("the rule '" + spec.name + "' is given twice",
              "join the two, or give one a 'name' of its own");
  }
  if (spec.name == kDamagedInput && &name != use) name.Fail("this name is reserved");
  if (of_pack) of_pack_files_[spec.name] = spec;
  // A config's rule takes the place of a built-in of its name, so new built-ins break no config.
  auto place = std::ranges::find(specs_, spec.name, &RuleSpec::name);
  if (place != specs_.end()) place = specs_.erase(place);
  const Yaml* enabled = entry.Find("enabled");
  if (enabled == nullptr || enabled->Boolean()) {
    specs_.insert(place, std::move(spec));
  } else {
    switched_off_.insert(spec.name);
    CompileRule(std::move(spec));  // Its errors should not wait for the day it is switched on.
  }
}

void RuleSet::AddBuiltin(const std::string& name) {
  if (switched_off_.contains(name) || std::ranges::count(specs_, name, &RuleSpec::name) > 0) return;
  specs_.push_back(LoadBuiltinRule(name, origins_));
}

RuleSpec RuleSet::Used(const Yaml& entry, const Yaml& use) {
  const std::string& name = use.Text();
  const bool is_of_pack_file = of_pack_files_.contains(name);
  if (!is_of_pack_file && !Contains(BuiltinRuleNames(), name)) {
    use.Fail("there is no built-in rule '" + name + "'", Suggest(name, KnownNames()));
  }
  if (name == kDamagedInput) entry.AllowKeys({"use", "enabled", "severity"});
  RuleSpec spec = is_of_pack_file ? of_pack_files_[name] : LoadBuiltinRule(name, origins_);
  // If the user's selector matches nothing, that is the thing to say, and not what to log.
  if (entry.Find("select") != nullptr) spec.needs.clear();
  reader_.Adjust(entry, spec);
  return spec;
}

std::vector<std::string> RuleSet::KnownNames() const {
  std::vector<std::string> names = BuiltinRuleNames();
  for (const RuleSpec& spec : specs_) names.push_back(spec.name);
  names.insert(names.end(), switched_off_.begin(), switched_off_.end());
  return names;
}

void RuleSet::Compile() {
  const std::vector<std::string> names = KnownNames();
  for (RuleSpec& spec : specs_) {
    for (const SourceText& cause : spec.causes) {
      if (Contains(names, cause.text)) continue;
      throw LanguageError(cause.origin, 0, "there is no rule '" + cause.text + "'",
                          Suggest(cause.text, names));
    }
    if (spec.name == kDamagedInput) {
      config_.damaged_input = spec.cases.front();
    } else {
      config_.rules.push_back(CompileRule(std::move(spec)));
    }
  }
  const std::vector<std::string> known = config_.names.Collections();
  for (const SourceText& name : reader_.collections()) {
    if (Contains(known, name.text)) continue;
    config_.warnings.emplace_back(
        name.origin, 0,
        "'" + name.text + "' is no built-in collection, so only data that records it will match",
        Suggest(name.text, known));
  }
}

}  // namespace trainrules
