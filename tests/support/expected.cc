#include "tests/support/expected.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "tests/support/harness.h"

namespace trainrules::testing {

std::vector<std::string> DifferencesFromNumpy(const std::string& fixture) {
  const std::string folder = ProjectPath("tests/fixtures/" + fixture);
  const std::vector<Json> dump = Dump(folder);
  std::istringstream lines(ReadFile(folder + ".txt"));
  std::vector<std::string> differences;
  std::string name;
  std::string step;
  std::string key;
  for (double wanted = 0; lines >> name >> step >> key >> wanted;) {
    const auto got = std::ranges::find_if(
        dump, [&](const Json& line) { return line["name"] == name && line["step"] == step; });
    if (got == dump.end() || !got->Has(key) ||
        !(std::abs((*got)[key].number() - wanted) <= 1e-9 * (1 + std::abs(wanted)))) {
      differences.push_back(fmt::format("{} at step {}: {} is not {}", name, step, key, wanted));
    }
  }
  if (name.empty() || !lines.eof()) differences.emplace_back("the expected values are unreadable");
  return differences;
}

}  // namespace trainrules::testing
