#include "cli/generate/schema.h"

#include <algorithm>

#include "cli/commands/listing.h"
#include "cli/config/builtins.h"
#include "outputs/json_writer.h"

namespace trainrules {
namespace {

void WriteValue(const Yaml& yaml, JsonWriter& json);

void WriteEntries(const Yaml& mapping, JsonWriter& json) {
  for (const Yaml& entry : mapping.Entries()) WriteValue(entry, json.Key(entry.key.text));
}

void WriteValue(const Yaml& yaml, JsonWriter& json) {
  if (yaml.kind == Yaml::Kind::kMap) {
    json.Object([&] { WriteEntries(yaml, json); });
  } else if (yaml.kind == Yaml::Kind::kList) {
    json.Array(yaml.children, [&](const Yaml& item) { WriteValue(item, json); });
  } else if (const std::string& text = yaml.Text(); text == "true" || text == "false") {
    json.Boolean(text == "true");
  } else if (!text.empty() && std::ranges::all_of(text, IsDigit)) {
    json.Count(std::stoull(text));
  } else {
    json.String(text);
  }
}

// {"properties": {NAME: {...}}}
template <typename Content>
void WriteOneProperty(std::string_view name, JsonWriter& json, const Content& content) {
  json.Key("properties").Object([&] { json.Key(name).Object(content); });
}

void WriteParameters(const RuleSpec& rule, JsonWriter& json) {
  json.Key("if").Object([&] {
    json.Key("required").Strings(std::array{"use"});
    WriteOneProperty("use", json, [&] { json.Key("const").String(rule.name); });
  });
  const auto write_all = [&] {
    for (const Parameter& parameter : rule.params) {
      json.Key(parameter.name.text).Object([&] {
        json.Key("description").String(parameter.description + " Default: " + ValueOf(parameter));
      });
    }
  };
  json.Key("then").Object(
      [&] { WriteOneProperty("params", json, [&] { json.Key("properties").Object(write_all); }); });
}

void WriteBuiltins(Origins& origins, JsonWriter& json) {
  std::vector<RuleSpec> rules;
  for (const std::string& name : BuiltinRuleNames())
    rules.push_back(LoadBuiltinRule(name, origins));
  json.Key("builtin_rule").Object([&] {
    json.Key("anyOf").Array(rules, [&](const RuleSpec& rule) {
      json.Object([&] {
        json.Key("const").String(rule.name);
        json.Key("description").String(rule.description);
      });
    });
  });
  json.Key("builtin_params").Object([&] {
    json.Key("allOf").Array(rules, [&](const RuleSpec& rule) {
      json.Object([&] { WriteParameters(rule, json); }, JsonWriter::Layout::kOneLine);
    });
  });

  std::vector<std::string> packs;
  for (const Pack& pack : LoadPacks(origins)) {
    packs.push_back(pack.name);
    for (size_t version = 1; version <= pack.versions.size(); ++version) {
      packs.push_back(pack.name + "@" + std::to_string(version));
    }
  }
  json.Key("builtin_pack").Object([&] { json.Key("enum").Strings(packs); });
  const std::vector<std::string> collections = LoadNameTable(origins).Collections();
  json.Key("builtin_collection").Object([&] {
    json.Key("enum").Strings(std::set(collections.begin(), collections.end()));
  });
}

}  // namespace

std::string ConfigSchema(Origins& origins) {
  const Yaml source = ParseYaml("<schema>", SchemaSource(), origins);
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.Object([&] {
    for (const Yaml& entry : source.Entries()) {
      if (entry.key.text != "definitions") WriteValue(entry, json.Key(entry.key.text));
    }
    json.Key("definitions").Object([&] {
      WriteEntries(source.Require("definitions"), json);
      WriteBuiltins(origins, json);
    });
  });
  return json.Take();
}

}  // namespace trainrules
