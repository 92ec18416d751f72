#include "cli/commands/listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/target.h"
#include "cli/config/builtins.h"

namespace trainrules {
namespace {

// Rules' texts are plain, so nothing in them may be read as markup.
std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\`*_[]<>|#").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

std::string Section(const Listing& rule) {
  const RuleSpec& spec = rule.spec;
  std::string text =
      fmt::format("\n## {}\n\n{}\n\n", Escaped(spec.name), Escaped(spec.description));
  const auto add_item = [&](std::string_view title, const std::string& body) {
    if (!body.empty()) text += fmt::format("- **{}** {}\n", title, Escaped(body));
  };
  std::vector<std::string> causes;
  std::ranges::transform(spec.causes, std::back_inserter(causes), &SourceText::text);
  add_item("Needs.", spec.needs);
  add_item("Look-alikes.", spec.look_alikes);
  add_item("Can follow from", Join(causes, ", "));
  for (const std::string& advice : AdviceOf(spec)) add_item("Try.", advice);
  if (!spec.params.empty()) text += "\n| Parameter | Default | Meaning |\n|---|---|---|\n";
  for (const Parameter& parameter : spec.params) {
    text += fmt::format("| `{}` | {} | {} |\n", parameter.name.text, Escaped(ValueOf(parameter)),
                        Escaped(parameter.description));
  }
  return text;
}

}  // namespace

std::vector<Listing> AllRules(const Invocation& invocation) {
  Config config = ChosenConfig(invocation);
  std::vector<Listing> rules;
  rules.reserve(config.rules.size());
  for (Rule& rule : config.rules) rules.push_back({std::move(rule.spec), true});
  for (const std::string& name : BuiltinRuleNames()) {
    if (std::ranges::any_of(rules, [&](const Listing& rule) { return rule.spec.name == name; })) {
      continue;
    }
    rules.push_back({LoadBuiltinRule(name, invocation.origins),
                     name == kDamagedInput && config.damaged_input.has_value()});
  }
  for (const Pack& pack : LoadPacks(invocation.origins)) {
    for (Listing& rule : rules) {
      if (std::ranges::count(pack.versions.back(), rule.spec.name) > 0)
        rule.packs.push_back(pack.name);
    }
  }
  return rules;
}

std::string_view GravestSeverity(const RuleSpec& spec) {
  return NameOf(std::ranges::max(spec.cases, {}, &CaseSpec::severity).severity);
}

std::string ValueOf(const Parameter& parameter) {
  std::vector<std::string> values;
  std::ranges::transform(parameter.values, std::back_inserter(values), &SourceText::text);
  return parameter.is_list ? "[" + Join(values, ", ") + "]" : values.front();
}

std::vector<std::string> AdviceOf(const RuleSpec& spec) {
  std::vector<std::string> all;
  for (const CaseSpec& one : spec.cases) {
    std::string advice = one.advice.value_or(SourceText()).text;
    for (size_t i = 0; i + 1 < advice.size(); ++i) {
      if ((advice[i] == '{' || advice[i] == '}') && advice[i + 1] == advice[i]) advice.erase(i, 1);
    }
    if (!advice.empty() && std::ranges::count(all, advice) == 0) all.push_back(advice);
  }
  return all;
}

std::string ReferenceAsMarkdown(const std::vector<Listing>& rules) {
  std::string text =
      "# Rule reference\n\n"
      "Made from the rules' YAML by `rules list --format markdown`. `rules explain RULE` shows a "
      "rule's\ncondition too.\n\n| Rule | Packs | Gravest severity |\n|---|---|---|\n";
  std::string sections;
  for (const Listing& rule : rules) {
    std::string anchor = Lowercase(rule.spec.name);
    std::erase_if(anchor, [](char c) { return c == '/' || c == '.'; });
    text += fmt::format("| [{}](#{}) | {} | {} |\n", Escaped(rule.spec.name), anchor,
                        Join(rule.packs, ", "), GravestSeverity(rule.spec));
    sections += Section(rule);
  }
  return text + sections;
}

}  // namespace trainrules
