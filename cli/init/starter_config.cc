#include "cli/init/starter_config.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/config/yaml_text.h"
#include "model/format.h"
#include "outputs/terminal.h"

namespace trainrules {
namespace {

constexpr std::string_view kDefaultPack = "default";

// Prose has two marks and suggestions one, so that a block can be uncommented whole.
std::string Prose(std::string_view text, size_t indent = 0) {
  const std::string start = std::string(indent, ' ') + "## ";
  return YamlComment(text, start, start);
}

std::string Some(const std::set<std::string>& names, size_t most) {
  std::vector<std::string> first(names.begin(), names.end());
  std::ranges::sort(first, NaturalLess);
  if (first.size() <= most) return Join(first, ", ");
  first.resize(most);
  return fmt::format("{} and {} more", Join(first, ", "), names.size() - most);
}

const std::set<std::string>* NamesIn(const Survey& survey, std::string_view collection) {
  const auto found = survey.names_by_collection.find(std::string(collection));
  return found == survey.names_by_collection.end() ? nullptr : &found->second;
}

std::string Heading(const Survey& survey) {
  std::string text =
      Prose(fmt::format("Written by `rules init` for {} in {}. Its series, by collection:",
                        FormatCount(survey.runs, "run"), Join(survey.formats, ", ")));
  for (const auto& [collection, names] : survey.names_by_collection) {
    text += YamlComment(collection + ": " + Some(names, 3), "##   ", "##     ");
  }
  return text + Prose(
                    "Remove a single # to take up a suggestion. `rules check` finds mistakes in "
                    "this file, and `rules generate schema` lets an editor complete it.");
}

std::string SourcesSection(const std::vector<SourceSpec>& sources) {
  std::string text = Prose("Paths are relative to this file.") + "sources:\n";
  for (const SourceSpec& source : sources) {
    text += "  - path: " + YamlScalar(source.path.string()) + "\n";
    if (!source.step.empty()) text += "    step: " + YamlScalar(source.step) + "\n";
    if (!source.pattern.empty()) text += "    pattern: " + YamlScalar(source.pattern) + "\n";
    if (!source.include.empty()) text += "    include: " + YamlList(source.include) + "\n";
    if (!source.exclude.empty()) text += "    exclude: " + YamlList(source.exclude) + "\n";
  }
  return text;
}

std::string PacksSection(const Survey& survey, const std::vector<Pack>& packs) {
  std::string others;
  for (const Pack& pack : packs) {
    std::set<std::string> with_data;
    for (const std::string& rule : pack.versions.back()) {
      if (survey.rules_with_data.contains(rule)) with_data.insert(rule);
    }
    if (pack.name == kDefaultPack || with_data.empty()) continue;
    others += YamlComment(pack.name + ": " + Some(with_data, 2), "##   ", "##     ");
  }
  if (!others.empty()) others.insert(0, Prose("These packs can be added, and have data here:"));
  return others + fmt::format("packs: [{}]\n", kDefaultPack);
}

std::string CollectionsSection(const Survey& survey) {
  const std::set<std::string>* unplaced = NamesIn(survey, kOtherCollection);
  if (unplaced == nullptr) return "";
  return Prose(fmt::format("{}Most rules pass over series whose names do not tell what they are: "
                           "{}. Say so if one "
                           "is a loss, or belongs in another collection.",
                           NamesIn(survey, "losses") == nullptr ? "No loss was recognised. " : "",
                           Some(*unplaced, 8))) +
         "# collections:\n#   losses: " + YamlList({*unplaced->begin()}) + "\n\n";
}

std::string TuningOf(const RuleSpec& rule, bool has_fired) {
  const size_t stop = rule.description.find(". ");
  const std::string summary =
      rule.description.substr(0, stop == std::string::npos ? stop : stop + 1);
  std::string text = Prose(summary + (has_fired ? " It fires on this data." : ""), 2) +
                     "  # - use: " + rule.name + "\n";
  if (!rule.params.empty()) text += "  #   params:\n";
  for (const Parameter& parameter : rule.params) text += "  #     " + YamlEntry(parameter) + "\n";
  return text + "\n";
}

std::string OwnRule(const Survey& survey) {
  if (survey.scalars.empty()) return "";
  std::string name = *survey.scalars.begin();
  if (const std::set<std::string>* losses = NamesIn(survey, "losses")) {
    const auto loss = std::ranges::find_first_of(*losses, survey.scalars);
    if (loss != losses->end()) name = *loss;
  }
  if (name.starts_with('$')) name[0] = '?';  // A selector would take it for a parameter.
  return Prose("A rule of your own. `rules query` shows the values of an expression.", 2) +
         fmt::format(R"yaml(  # - name: sudden_rise
  #   select: {{name: {}, kind: scalar}}
  #   let: {{usual: "median(previous(value), 100, at_least=1)"}}
  #   when: value > usual + 10 * abs(usual)
  #   message: "{{name}} is {{value:.3g}}, usually {{usual:.3g}}"
)yaml",
                     YamlScalar(name));
}

std::string RulesSection(const Survey& survey, const Config& config, const Pack& pack) {
  std::string tunings;
  std::vector<std::string> waiting;
  for (const std::string& name : pack.versions.back()) {
    const auto rule =
        std::ranges::find_if(config.rules, [&](const Rule& one) { return one.spec.name == name; });
    if (rule != config.rules.end() && survey.rules_with_data.contains(name)) {
      tunings += TuningOf(rule->spec, survey.fired_rules.contains(name));
    } else {
      waiting.push_back(name);
    }
  }
  std::string text;
  if (!waiting.empty()) {
    text += Prose(
                "These rules wake when their data appears, and `rules explain RULE` says what "
                "each needs: " +
                Join(waiting, ", ") + ".") +
            "\n";
  }
  if (!tunings.empty()) {
    text += Prose(
        "The rules below have data here, and run with the values shown. Uncomment one to tune it, "
        "or to add `enabled: false`, or `required: true` so that losing its data is no pass.");
  }
  return text + "rules:\n" + tunings + OwnRule(survey);
}

}  // namespace

std::string StarterConfig(const std::vector<SourceSpec>& sources, const Survey& survey,
                          const Config& config, const std::vector<Pack>& packs) {
  return fmt::format(
      R"({}version: 1

{}
{}
## The least severity that gives exit status 1: info, warning, critical or never.
fail_on: warning

{}{}
## Where alerts go, besides the terminal.
# outputs:
#   - file: alerts.jsonl
#   - slack: {{url: "${{SLACK_WEBHOOK}}"}}

## What `rules watch` does about a critical alert.
# actions:
#   - stop_file: STOP
)",
      Heading(survey), SourcesSection(sources), PacksSection(survey, packs),
      CollectionsSection(survey),
      RulesSection(survey, config, *std::ranges::find(packs, kDefaultPack, &Pack::name)));
}

}  // namespace trainrules
