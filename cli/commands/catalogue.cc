// `rules list` and `rules explain`.

#include <fmt/core.h>

#include <algorithm>

#include "cli/arguments.h"
#include "cli/commands/listing.h"
#include "cli/commands/target.h"
#include "model/text.h"
#include "outputs/json_writer.h"

namespace trainrules {
namespace {

void WriteRule(const Listing& rule, bool in_full, JsonWriter& json) {
  const RuleSpec& spec = rule.spec;
  json.Object([&] {
    json.Key("name").String(spec.name);
    json.Key("enabled").Boolean(rule.enabled);
    json.Key("severity").String(GravestSeverity(spec));
    json.Key("packs").Strings(rule.packs);
    json.Key("description").String(spec.description);
    if (!in_full) return;
    json.Key("needs").String(spec.needs);
    json.Key("look_alikes").String(spec.look_alikes);
    json.Key("advice").Strings(AdviceOf(spec));
    json.Key("params").Array(spec.params, [&](const Parameter& parameter) {
      json.Object([&] {
        json.Key("name").String(parameter.name.text);
        json.Key("value").String(ValueOf(parameter));
        json.Key("description").String(parameter.description);
      });
    });
    json.Key("yaml").String(spec.yaml);
  });
}

std::string Headline(const Listing& rule, const Terminal& terminal) {
  std::string facts(GravestSeverity(rule.spec));
  if (!rule.packs.empty()) facts += "; pack " + Join(rule.packs, ", ");
  if (!rule.enabled) facts += "; off";
  std::string text = terminal.Paint(Ink::kBold, rule.spec.name) + " " +
                     terminal.Paint(Ink::kDim, "(" + facts + ")");
  if (!rule.spec.description.empty()) text += "\n  " + terminal.Wrap(rule.spec.description, 2);
  return text + "\n";
}

std::string Explanation(const Listing& rule, const Terminal& terminal) {
  const RuleSpec& spec = rule.spec;
  std::string text = Headline(rule, terminal);
  const auto add_section = [&](std::string_view title, const std::string& body) {
    if (!body.empty()) text += "\n" + terminal.Paint(Ink::kBold, title) + "\n" + body;
  };
  const auto paragraph = [&](const std::string& words, size_t indent) {
    return words.empty() ? "" : std::string(indent, ' ') + terminal.Wrap(words, indent) + "\n";
  };
  std::string parameters;
  for (const Parameter& parameter : spec.params) {
    parameters += fmt::format("  {}: {}\n{}", parameter.name.text, Printable(ValueOf(parameter)),
                              paragraph(parameter.description, 6));
  }
  std::string advice;
  for (const std::string& one : AdviceOf(spec)) advice += "  - " + terminal.Wrap(one, 4) + "\n";
  std::string yaml;
  for (std::string_view rest = spec.yaml; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    yaml += (line.empty() ? "" : "  ") + Printable(line) + "\n";
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  add_section("Needs", paragraph(spec.needs, 2));
  add_section("Look-alikes", paragraph(spec.look_alikes, 2));
  add_section("Parameters", parameters);
  add_section("What to try", advice);
  add_section("Definition", yaml);
  return text;
}

ExitCode List(const Invocation& invocation) {
  const std::vector<Listing> rules = AllRules(invocation);
  Console& console = invocation.console;
  if (invocation.Value("format") == "json") {
    JsonWriter json(JsonWriter::Layout::kIndented);
    json.Object([&] {
      json.Key("rules").Array(rules, [&](const Listing& rule) { WriteRule(rule, false, json); });
    });
    console.out << json.Take();
    return kExitPassed;
  }
  if (invocation.Value("format") == "markdown") {
    console.out << ReferenceAsMarkdown(rules);
    return kExitPassed;
  }
  for (const Listing& rule : rules) console.out << Headline(rule, console.out_terminal);
  return kExitPassed;
}

ExitCode Explain(const Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  Console& console = invocation.console;
  std::vector<std::string> names;
  for (const Listing& rule : AllRules(invocation)) {
    names.push_back(rule.spec.name);
    if (rule.spec.name != name) continue;
    JsonWriter json(JsonWriter::Layout::kIndented);
    WriteRule(rule, true, json);
    console.out << (invocation.Value("format") == "json" ? json.Take()
                                                         : Explanation(rule, console.out_terminal));
    return kExitPassed;
  }
  FailUsage("there is no rule '" + name + "'", Suggest(name, names));
}

}  // namespace

Command ListCommand() {
  return {"list",
          "",
          0,
          0,
          "List the rules",
          "With --config, its own rules are listed too, and those that it switches off are marked.",
          {{"format", "FORMAT", "How to print", {"text", "json", "markdown"}},
           ConfigOption(),
           PackOption()},
          List};
}

Command ExplainCommand() {
  return {"explain",
          "RULE",
          1,
          1,
          "Show a rule's meaning, needs, parameters, advice and YAML",
          "A built-in's YAML can be copied into a config as the start of a rule of your own.",
          {TextOrJsonOption(), ConfigOption(), PackOption()},
          Explain};
}

}  // namespace trainrules
