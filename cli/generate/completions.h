#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/command.h"

namespace trainrules {

// What a shell offers for one word. No word needs quoting.
struct Offer {
  std::vector<std::string> words;
  bool files = false;
};

struct Grammar {
  std::vector<Command> commands;
  std::map<std::string, Offer> placeholders;  // Such as RULE, where the name alone does not tell.
};

std::string BashCompletions(const Grammar& grammar);
std::string ZshCompletions(const Grammar& grammar);
std::string FishCompletions(const Grammar& grammar);

}  // namespace trainrules
