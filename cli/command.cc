#include "cli/command.h"

namespace trainrules {

std::string Invocation::Value(const std::string& option) const {
  const std::vector<std::string> values = Values(option);
  return values.empty() ? "" : values.back();
}

std::vector<std::string> Invocation::Values(const std::string& option) const {
  const auto found = options.find(option);
  return found == options.end() ? std::vector<std::string>() : found->second;
}

}  // namespace trainrules
