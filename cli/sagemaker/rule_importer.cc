#include "cli/sagemaker/rule_importer.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cli/config/builtins.h"
#include "engine/parameters.h"
#include "engine/rule.h"

namespace trainrules::sagemaker {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

std::optional<std::string> Take(Settings& settings, const std::string& key) {
  const auto found = std::ranges::find(settings, key, &Settings::value_type::first);
  if (found == settings.end()) return std::nullopt;
  std::string value = std::move(found->second);
  settings.erase(found);
  return value;
}

// A comma within brackets belongs to a regular expression, as in \d{1,3}.
std::vector<std::string> SplitList(std::string_view text) {
  std::vector<std::string> items;
  size_t begin = 0;
  const auto add_until = [&](size_t end) {
    const std::string_view item = Trim(text.substr(begin, end - begin));
    if (!item.empty()) items.emplace_back(item);
    begin = end + 1;
  };
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '(' || c == '[' || c == '{') ++depth;
    if (c == ')' || c == ']' || c == '}') --depth;
    if (c == ',' && depth <= 0) add_until(i);
  }
  add_until(text.size());
  return items;
}

// The items of Python's str(list), in which a backslash is doubled.
std::vector<std::string> SplitPythonList(std::string_view text) {
  std::vector<std::string> items;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
      items.emplace_back();
    } else if (c == quote) {
      quote = 0;
    } else if (quote != 0) {
      items.back() += c == '\\' && i + 1 < text.size() ? text[++i] : c;
    }
  }
  return items;
}

std::vector<std::string> ListItems(std::string_view text) {
  const bool is_python = (text.starts_with("['") || text.starts_with("[\"")) && text.ends_with(']');
  return is_python ? SplitPythonList(text) : SplitList(text);
}

// Throws LanguageError unless the rule still compiles with it.
Parameter CheckedParameter(RuleSpec spec, const std::string& name, const std::string& text) {
  const auto is_this_list = [&](const Parameter& own) {
    return own.name.text == name && own.is_list;
  };
  Parameter parameter{.name = {name}, .is_list = std::ranges::any_of(spec.params, is_this_list)};
  if (parameter.is_list) {
    for (std::string& item : ListItems(text)) parameter.values.push_back({std::move(item)});
  } else {
    const std::string lower = Lowercase(text);
    parameter.values.push_back({lower == "true" || lower == "false" ? lower : text});
  }
  OverrideParameter(spec, parameter);
  CompileRule(std::move(spec));
  return parameter;
}

// A default beside the job's own choice of series would select more than the job did.
void EmptyOtherAlternatives(const Yaml& group, std::vector<Parameter>& params) {
  const std::vector<std::string> names = group.Texts();
  std::vector<std::string> absent = names;
  for (const Parameter& parameter : params) std::erase(absent, parameter.name.text);
  if (absent.size() == names.size()) return;
  for (const std::string& name : absent) params.push_back({.name = {name}, .is_list = true});
}

// One set of settings for each place in the lists. Nothing if their lengths differ.
std::vector<Settings> Unzip(const std::vector<std::string>& lists, const Settings& settings) {
  std::vector<Settings> copies;
  for (size_t i = 0; i < settings.size(); ++i) {
    if (std::ranges::count(lists, settings[i].first) == 0) continue;
    std::string_view text = settings[i].second;
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    const std::vector<std::string> items = SplitList(text);
    if (copies.empty()) copies.assign(items.size(), settings);
    if (items.empty() || items.size() != copies.size()) return {};
    for (size_t place = 0; place < items.size(); ++place) copies[place][i].second = items[place];
  }
  if (copies.empty()) copies.push_back(settings);
  return copies;
}

std::vector<std::string> TextsOf(const Yaml* list) {
  return list == nullptr ? std::vector<std::string>() : list->Texts();
}

}  // namespace

RuleImporter::RuleImporter(ImportedJob& job, Origins& origins)
    : job_(job), origins_(origins), table_(LoadEmbedded("sagemaker.yaml", origins)) {}

void RuleImporter::Add(const Yaml& configuration) {
  const std::string& title = configuration.Require("RuleConfigurationName").Text();
  Settings settings;
  Settings unused;
  for (const Yaml& entry : configuration.Entries()) {
    const std::string& key = entry.key.text;
    if (key == "RuleParameters") {
      for (const Yaml& one : entry.Entries()) {
        settings.emplace_back(one.key.text, Trim(Join(one.Texts(), ",")));
      }
    } else if (std::ranges::count(table_.Require("evaluator_keys").Texts(), key) == 0) {
      unused.emplace_back(key, Join(entry.Texts(), ","));
    }
  }
  if (!unused.empty())
    LeaveOut(title, "results go to standard output, so these are unused", unused);
  if (const std::optional<std::string> actions = Take(settings, "action_json")) {
    LeaveOut(
        title,
        "SageMaker's actions need its service; give the config `outputs` and `actions` instead",
        {{"action_json", *actions}});
  }
  if (std::ranges::count(settings, "source_s3_uri", &Settings::value_type::first) > 0) {
    LeaveOut(title, "a custom Python rule has to be rewritten in YAML", settings);
  } else if (const std::optional<std::string> rule = Take(settings, "rule_to_invoke")) {
    AddRule(title, *rule, std::move(settings));
  } else {
    LeaveOut(title, "it has no rule_to_invoke, so its rule is unknown", settings);
  }
}

void RuleImporter::AddRule(const std::string& title, const std::string& rule, Settings settings) {
  const Yaml* entry = table_.Require("rules").Find(rule);
  if (entry == nullptr) {
    LeaveOut(title, "'" + rule + "' is no built-in rule of SageMaker", settings);
    return;
  }
  if (const Yaml* members = entry->Find("runs")) AddGroup(title, *members, settings);
  if (const Yaml* missing = entry->Find("missing")) {
    LeaveOut(title, missing->Text(), settings);
    return;
  }
  const std::vector<std::string> lists = TextsOf(entry->Find("parallel_lists"));
  const std::vector<Settings> copies = Unzip(lists, settings);
  if (copies.empty()) LeaveOut(title, Join(lists, " and ") + " differ in length", settings);
  for (const Settings& copy : copies) AddBuiltin(title, *entry, copy);
}

void RuleImporter::AddGroup(const std::string& title, const Yaml& members, Settings& settings) {
  for (const std::string& member : members.Texts()) {
    const std::string prefix = member + "_";
    Settings own;
    Settings others;
    for (const auto& [key, value] : settings) {
      if (key.starts_with(prefix)) {
        own.emplace_back(key.substr(prefix.size()), value);
      } else {
        others.emplace_back(key, value);
      }
    }
    settings = std::move(others);
    AddRule(fmt::format("{}, {}", title, member), member, std::move(own));
  }
}

void RuleImporter::AddBuiltin(const std::string& title, const Yaml& entry,
                              const Settings& settings) {
  const Yaml* required = entry.Find("required");
  ImportedRule rule{.configuration = title,
                    .use = entry.Require("use").Text(),
                    .required = required == nullptr || required->Boolean()};
  const RuleSpec spec = LoadBuiltinRule(rule.use, origins_);
  for (const auto& [name, text] : settings) {
    if (const Yaml* why = table_.Require("needless_parameters").Find(name)) {
      LeaveOut(title, why->Text(), {{name, text}});
    } else if (text.empty() || text == "None") {
      LeaveOut(title, "a parameter without a value keeps its default", {{name, text}});
    } else {
      try {
        rule.params.push_back(CheckedParameter(spec, name, text));
      } catch (const LanguageError& error) {
        LeaveOut(title, error.what(), {{name, text}});
      }
    }
  }
  if (const Yaml* groups = entry.Find("alternatives")) {
    for (const Yaml& group : groups->Items()) EmptyOtherAlternatives(group, rule.params);
  }
  const std::vector<std::string> wanted = TextsOf(entry.Find("needs_one_of"));
  const auto is_wanted = [&](const Parameter& parameter) {
    return std::ranges::count(wanted, parameter.name.text) > 0;
  };
  if (!wanted.empty() && std::ranges::none_of(rule.params, is_wanted)) {
    LeaveOut(title, "it selects nothing until you set " + Join(wanted, " or "));
  }
  job_.rules.push_back(std::move(rule));
}

void RuleImporter::LeaveOut(const std::string& title, const std::string& why,
                            const Settings& settings) {
  std::vector<std::string> pairs;
  pairs.reserve(settings.size());
  for (const auto& [key, value] : settings) pairs.push_back(fmt::format("{}={}", key, value));
  job_.left_out.push_back(
      fmt::format("{}: {}{}.", title, why, pairs.empty() ? "" : " (" + Join(pairs, ", ") + ")"));
}

}  // namespace trainrules::sagemaker
