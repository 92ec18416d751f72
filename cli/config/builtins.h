#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/config/origins.h"
#include "cli/config/yaml.h"
#include "engine/names.h"
#include "engine/rule_spec.h"

// The YAML under rules/, as it is compiled into the binary.
namespace trainrules {

// The one rule that readers raise and no condition does.
inline constexpr std::string_view kDamagedInput = "damaged_input";

// It is on whenever there is a baseline.
inline constexpr std::string_view kRegressionPack = "regression";

struct Pack {
  std::string name;
  // The rules of version 1, 2 and so on. A released version never changes.
  std::vector<std::vector<std::string>> versions;
};

// `path` is below rules/.
Yaml LoadEmbedded(const std::string& path, Origins& origins);

std::vector<std::string> BuiltinRuleNames();
// `name` must be one of those.
RuleSpec LoadBuiltinRule(std::string_view name, Origins& origins);
std::vector<Pack> LoadPacks(Origins& origins);
NameTable LoadNameTable(Origins& origins);

}  // namespace trainrules
