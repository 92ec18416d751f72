#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "engine/rule_spec.h"

namespace trainrules {

// A rule as people look it up.
struct Listing {
  RuleSpec spec;
  bool enabled = false;
  std::vector<std::string> packs;
};

// The config's rules as it sets them, then the built-ins that it leaves off.
std::vector<Listing> AllRules(const Invocation& invocation);

std::string_view GravestSeverity(const RuleSpec& spec);
std::string ValueOf(const Parameter& parameter);
// Each different piece of advice, with its doubled braces made single.
std::vector<std::string> AdviceOf(const RuleSpec& spec);

std::string ReferenceAsMarkdown(const std::vector<Listing>& rules);

}  // namespace trainrules
