#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace trainrules::testing {

struct FuzzTarget {
  std::string name;
  std::vector<std::string> seeds;
  // Says whether the parser got anything from the input. Any exception is a finding.
  std::function<bool(std::string_view input)> run;
};

std::vector<FuzzTarget> FuzzTargets();

}  // namespace trainrules::testing
