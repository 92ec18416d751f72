#include "cli/config/builtins.h"

#include <algorithm>

#include "cli/config/embedded.h"
#include "cli/config/flat_yaml.h"
#include "cli/config/rule_reader.h"

namespace trainrules {
namespace {

constexpr std::string_view kRuleFolder = "builtin/";
constexpr std::string_view kExtension = ".yaml";

std::string_view TextIn(std::span<const EmbeddedFile> files, const std::string& path) {
  const auto file = std::ranges::find(files, path, &EmbeddedFile::path);
  return file == files.end() ? "" : file->text;
}

std::string_view EmbeddedText(const std::string& path) { return TextIn(EmbeddedFiles(), path); }

// Long patterns are folded over lines, which leaves a space after the `|` that ends each.
Pattern ReadPattern(const Yaml& yaml) {
  SourceText source = yaml.Scalar();
  for (size_t at = 0; (at = source.text.find("| ", at)) != std::string::npos;) {
    source.text.erase(at + 1, 1);
  }
  return Pattern(std::move(source));
}

std::vector<Pattern> ReadPatterns(const Yaml* list) {
  std::vector<Pattern> patterns;
  if (list != nullptr)
    std::ranges::transform(list->Items(), std::back_inserter(patterns), ReadPattern);
  return patterns;
}

std::vector<std::pair<Mode, Pattern>> ReadModes(const Yaml& modes) {
  std::vector<std::pair<Mode, Pattern>> table;
  for (const Yaml& entry : modes.Entries()) {
    const Yaml key{Yaml::Kind::kScalar, entry.key};
    table.emplace_back(key.Choice<Mode>(ModeNames(), "mode"), ReadPattern(entry));
  }
  return table;
}

NameTable::Entry ReadNameEntry(const Yaml& yaml) {
  constexpr std::array<std::string_view, 4> kSubjects = {"any", "scalar", "tensor", "device"};
  yaml.AllowKeys({"collections", "of", "match", "unless", "is_statistic"});
  const Yaml* is_statistic = yaml.Find("is_statistic");
  return {yaml.Require("collections").Texts(),
          yaml.Require("of").Choice<NameTable::Subject>(kSubjects, "subject"),
          ReadPatterns(yaml.Find("match")), ReadPatterns(yaml.Find("unless")),
          is_statistic != nullptr && is_statistic->Boolean()};
}

}  // namespace

Yaml LoadEmbedded(const std::string& path, Origins& origins) {
  const std::string_view text = EmbeddedText(path);
  const std::string_view flat = TextIn(FlattenedFiles(), path);
  if (flat.empty()) return ParseYaml("rules/" + path, text, origins);
  return UnflattenYaml(flat, origins.AddFile("rules/" + path, std::string(text)), origins);
}

std::vector<std::string> BuiltinRuleNames() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : EmbeddedFiles()) {
    if (!file.path.starts_with(kRuleFolder)) continue;
    names.emplace_back(file.path.substr(kRuleFolder.size(),
                                        file.path.size() - kRuleFolder.size() - kExtension.size()));
  }
  return names;
}

RuleSpec LoadBuiltinRule(std::string_view name, Origins& origins) {
  const std::string path = std::string(kRuleFolder).append(name).append(kExtension);
  const Yaml yaml = LoadEmbedded(path, origins);
  if (const Yaml* use = yaml.Find("use")) {
    RuleSpec variant = LoadBuiltinRule(use->Text(), origins);
    RuleReader().Adjust(yaml, variant);
    variant.yaml = EmbeddedText(path);
    return variant;
  }
  RuleSpec spec = RuleReader().ReadRule(yaml, /*required=*/false);
  if (name == kDamagedInput) {
    // A case without a condition, which only holds what a config may change.
    spec.cases.push_back({.advice = yaml.Require("advice").Scalar()});
  }
  spec.yaml = EmbeddedText(path);
  return spec;
}

std::vector<Pack> LoadPacks(Origins& origins) {
  const Yaml yaml = LoadEmbedded("packs.yaml", origins);
  std::vector<Pack> packs;
  for (const Yaml& entry : yaml.Entries()) {
    Pack& pack = packs.emplace_back(Pack{entry.key.text});
    for (const Yaml& version : entry.Entries()) pack.versions.push_back(version.Texts());
  }
  return packs;
}

NameTable LoadNameTable(Origins& origins) {
  const Yaml yaml = LoadEmbedded("names.yaml", origins);
  NameTable table;
  std::ranges::transform(yaml.Require("series").Items(), std::back_inserter(table.entries),
                         ReadNameEntry);
  for (const Yaml& entry : yaml.Require("statistics").Entries()) {
    const std::optional<Statistic> statistic = ParseStatistic(entry.key.text);
    if (!statistic) entry.Fail("unknown statistic");
    table.statistics.emplace_back(*statistic, ReadPattern(entry));
  }
  table.scalar_modes = ReadModes(yaml.Require("scalar_modes"));
  table.tensor_modes = ReadModes(yaml.Require("tensor_modes"));
  table.mode_folders = ReadModes(yaml.Require("mode_folders"));
  table.worker_folders = ReadPatterns(&yaml.Require("worker_folders"));
  for (std::string& word : yaml.Require("measure_words").Texts()) {
    table.measure_words.insert(std::move(word));
  }
  return table;
}

}  // namespace trainrules
