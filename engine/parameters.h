#pragma once

#include <string_view>
#include <vector>

#include "engine/language/parser.h"
#include "engine/rule_spec.h"

namespace trainrules {

// A rule's parameters in its expressions and selectors. All throw LanguageError.

Syntax ParseParameter(const Parameter& parameter);

// Gives a parameter of `spec` a new value of the same type.
void OverrideParameter(RuleSpec& spec, const Parameter& value);

// Adds a value to the selector's list for a key such as "name" or "mode".
void AddSelectorValue(std::string_view key, const SourceText& value, Selector& selector);

// Puts the values of the rule's parameters in the place of each "$parameter".
void BindParameters(const RuleSpec& rule, std::vector<Selector>& selectors);

}  // namespace trainrules
