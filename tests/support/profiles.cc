#include "tests/support/profiles.h"

#include <stdexcept>

#include "tests/support/harness.h"

namespace trainrules::testing {

Json ProfileJson(const std::string& target) {
  return Json::Parse(Cli({"profile", target, "--format", "json", "--top", "0"}).out);
}

const Json& RowNamed(const Json& rows, const std::string& name) {
  for (const Json& row : rows.items()) {
    if (row["name"] == name) return row;
  }
  throw std::runtime_error("no row is named " + name);
}

}  // namespace trainrules::testing
