#include "cli/config/rule_reader.h"

#include <algorithm>

#include "cli/config/builtins.h"
#include "engine/parameters.h"
#include "engine/rule.h"

namespace trainrules {
namespace {

using Keys = std::vector<std::string>;

// What `use` can change in every case of a rule.
Keys PolicyKeys() {
  return {"select", "unless_run_has", "thin",    "for",   "resolve_after",
          "after",  "severity",       "message", "advice"};
}

Keys With(Keys keys, const Keys& more) {
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

Keys CaseKeys() {
  return With({"when", "until", "let", "with", "prefer", "onset", "show", "blame", "at", "worst"},
              PolicyKeys());
}

// What describes a rule as a whole.
Keys RuleKeys() {
  return {"name",        "use",       "params",   "description", "needs",
          "look_alikes", "caused_by", "required", "enabled"};
}

void ReadRuleKeys(const Yaml& yaml, RuleSpec& spec) {
  for (const Yaml& entry : yaml.Entries()) {
    const std::string& key = entry.key.text;
    if (key == "description") spec.description = Trim(entry.Text());
    if (key == "needs") spec.needs = Trim(entry.Text());
    if (key == "look_alikes") spec.look_alikes = Trim(entry.Text());
    if (key == "required") spec.required = entry.Boolean();
    if (key != "caused_by") continue;
    spec.causes.clear();
    for (const Yaml& cause : entry.Items()) spec.causes.push_back(cause.Scalar());
  }
}

bool NamesParameter(std::string_view text) {
  return text.size() > 1 && text[0] == '$' && IsLetter(text[1]);
}

std::string ReadRuleName(const Yaml& name) {
  const std::string& text = name.Text();
  const auto fits = [](char c) {
    return IsLetter(c) || IsDigit(c) || std::string_view("_-./").find(c) != std::string_view::npos;
  };
  if (text.empty() || text.size() > 100 || !std::ranges::all_of(text, fits)) {
    name.Fail("'" + text + "' cannot be a rule's name",
              "use up to 100 letters, digits and the characters _ - . /");
  }
  return text;
}

Parameter ReadParameter(const Yaml& entry) {
  Parameter parameter{.name = entry.key};
  const Yaml* value = &entry;
  if (entry.kind == Yaml::Kind::kMap) {
    entry.AllowKeys({"default", "description"});
    value = &entry.Require("default");
    if (const Yaml* text = entry.Find("description")) parameter.description = Trim(text->Text());
  }
  parameter.is_list = value->kind == Yaml::Kind::kList;
  if (!parameter.is_list) value->Scalar();
  for (const Yaml& item : value->Items()) {
    SourceText& text = parameter.values.emplace_back(item.Scalar());
    if (Lowercase(text.text).ends_with(".inf")) text.text = text.text[0] == '-' ? "-inf" : "inf";
  }
  return parameter;
}

void ReadSpans(const Yaml* yaml, std::vector<SourceText>& spans) {
  if (yaml == nullptr) return;
  if (yaml->kind == Yaml::Kind::kNull) yaml->Scalar();
  spans.clear();
  for (const Yaml& item : yaml->Items()) spans.push_back(item.Scalar());
}

// Puts `item` in the place of the one with its name, or at the end.
template <typename Named>
void Replace(std::vector<Named>& list, Named item) {
  std::erase_if(list, [&](const Named& old) { return old.name.text == item.name.text; });
  list.push_back(std::move(item));
}

}  // namespace

Selector RuleReader::ReadSelector(const Yaml& select, bool in_join) {
  if (select.kind != Yaml::Kind::kMap) {
    select.Fail("a selector is a mapping", "write {name: \"*loss*\"} or {collection: gradients}");
  }
  select.AllowKeys(With({"collection", "name", "regex", "mode", "kind", "worker", "device", "label",
                         "except", "any_of"},
                        in_join ? Keys{"same", "otherwise"} : Keys{}));
  Selector selector;
  for (const Yaml& entry : select.Entries()) {
    const std::string& key = entry.key.text;
    if (entry.Items().empty() && key != "same")
      entry.Fail("'" + key + "' needs at least one value");
    if (key == "same" || key == "otherwise") continue;
    for (const Yaml& item : entry.Items()) {
      if (key == "except" || key == "any_of") {
        (key == "except" ? selector.exclusions : selector.alternatives)
            .push_back(ReadSelector(item));
      } else if (NamesParameter(item.Text())) {
        selector.from_parameters.emplace_back(key, item.Scalar());
      } else {
        AddSelectorValue(key, item.Scalar(), selector);
        if (key == "collection") collections_.push_back(item.Scalar());
      }
    }
  }
  return selector;
}

SeriesJoin RuleReader::ReadJoin(const Yaml& join) {
  SeriesJoin result{.name = join.key, .choices = {ReadSelector(join, /*in_join=*/true)}};
  if (const Yaml* others = join.Find("otherwise")) {
    for (const Yaml& other : others->Items()) result.choices.push_back(ReadSelector(other));
  }
  if (const Yaml* same = join.Find("same")) {
    const auto attributes = AttributeNames().first(static_cast<size_t>(Attribute::kKind));
    std::vector<std::string_view> choices(attributes.begin(), attributes.end());
    choices.emplace_back("step");
    result.same.clear();
    for (const Yaml& item : same->Items()) {
      const auto choice = item.Choice<size_t>(choices, "property");
      result.same_step = result.same_step || choice == attributes.size();
      if (choice < attributes.size()) result.same.push_back(static_cast<Attribute>(choice));
    }
  }
  return result;
}

void RuleReader::ReadCase(const Yaml& yaml, CaseSpec& spec) {
  for (const Yaml& entry : yaml.Entries()) {
    const std::string& key = entry.key.text;
    if (key == "select") spec.select.push_back(ReadSelector(entry));
    if (key == "when") spec.when = entry.Scalar();
    if (key == "prefer") spec.prefer = {ReadSelector(entry)};
    if (key == "blame") spec.blame = {ReadSelector(entry)};
    if (key == "unless_run_has") {
      spec.unless_run_has.clear();
      for (const Yaml& item : entry.Items()) spec.unless_run_has.push_back(ReadSelector(item));
    }
    if (key == "thin") spec.is_thinned = entry.Boolean();
    if (key == "until") spec.until = entry.Scalar();
    if (key == "onset") spec.onset = entry.Scalar();
    if (key == "at") {
      if (entry.Text() != "end") entry.Fail("'at' can only be 'end'");
      spec.at_end = entry.Scalar();
    }
    if (key == "worst") spec.worst = entry.Scalar();
    if (key == "show") spec.show = entry.Scalar();
    if (key == "message") spec.message = entry.Scalar();
    if (key == "advice") spec.advice = entry.Scalar();
    if (key == "severity") spec.severity = entry.Choice<Severity>(SeverityNames(), "severity");
  }
  ReadSpans(yaml.Find("for"), spec.hold);
  ReadSpans(yaml.Find("resolve_after"), spec.resolve_after);
  ReadSpans(yaml.Find("after"), spec.after);
  if (const Yaml* lets = yaml.Find("let")) {
    for (const Yaml& let : lets->Entries()) Replace(spec.lets, Definition{let.key, let.Scalar()});
  }
  if (const Yaml* joins = yaml.Find("with")) {
    for (const Yaml& join : joins->Entries()) Replace(spec.joins, ReadJoin(join));
  }
}

RuleSpec RuleReader::ReadRule(const Yaml& rule, bool required) {
  rule.AllowKeys(With(With(CaseKeys(), RuleKeys()), {"cases"}));
  RuleSpec spec{.name = ReadRuleName(rule.Require(
                    "name", "give a new rule a 'name', or tune a built-in with 'use'")),
                .required = required};
  ReadRuleKeys(rule, spec);
  if (const Yaml* params = rule.Find("params")) {
    std::ranges::transform(params->Entries(), std::back_inserter(spec.params), ReadParameter);
  }

  CaseSpec shared;
  ReadCase(rule, shared);
  const Yaml* cases = rule.Find("cases");
  if (cases != nullptr && cases->Items().empty() && spec.name != kDamagedInput)
    cases->Fail("'cases' is empty");
  for (const Yaml& yaml : cases != nullptr ? cases->Items() : std::span(&rule, 1)) {
    CaseSpec& one = spec.cases.emplace_back(shared);
    if (cases != nullptr) {
      yaml.AllowKeys(CaseKeys());
      ReadCase(yaml, one);
    }
    if (one.select.empty())
      yaml.Require("select", "say which series: select: {collection: losses}");
    if (!one.when) yaml.Require("when", "say when to alert: when: value > 10");
  }
  return spec;
}

void RuleReader::Adjust(const Yaml& use, RuleSpec& rule) {
  use.AllowKeys(With(PolicyKeys(), RuleKeys()));
  if (const Yaml* name = use.Find("name")) rule.name = ReadRuleName(*name);
  ReadRuleKeys(use, rule);
  if (const Yaml* params = use.Find("params")) SetParameters(*params, rule);
  for (CaseSpec& one : rule.cases) ReadCase(use, one);
}

void SetParameters(const Yaml& params, RuleSpec& rule) {
  for (const Yaml& entry : params.Entries()) OverrideParameter(rule, ReadParameter(entry));
}

}  // namespace trainrules
