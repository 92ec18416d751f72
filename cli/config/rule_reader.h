#pragma once

#include <vector>

#include "cli/config/yaml.h"
#include "engine/rule_spec.h"

namespace trainrules {

// Reads rules from YAML. All members throw LanguageError.
class RuleReader {
 public:
  // A new rule. `required` is the default for that key.
  RuleSpec ReadRule(const Yaml& rule, bool required);
  // Applies the keys beside `use`.
  void Adjust(const Yaml& use, RuleSpec& rule);

  // Every collection named so far. Data can bring its own, so an unknown one is not an error.
  const std::vector<SourceText>& collections() const { return collections_; }

 private:
  Selector ReadSelector(const Yaml& select, bool in_join = false);
  SeriesJoin ReadJoin(const Yaml& join);
  // Sets what `yaml` gives and keeps the rest.
  void ReadCase(const Yaml& yaml, CaseSpec& spec);

  std::vector<SourceText> collections_;
};

// Gives the rule's parameters the values in a mapping. Throws LanguageError.
void SetParameters(const Yaml& params, RuleSpec& rule);

}  // namespace trainrules
