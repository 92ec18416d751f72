#include "tests/support/tables.h"

#include <fmt/core.h>

#include "tests/support/harness.h"

namespace trainrules::testing {

std::vector<std::string> PointsOf(const std::string& target, const std::string& name) {
  std::vector<std::string> points;
  for (const Json& line : Dump(target, name)) {
    points.push_back(
        fmt::format("{}@{}={}", line["name"].text(), line["step"].text(), line["value"].number()));
  }
  return points;
}

std::vector<std::string> ProblemsOf(const std::string& target) {
  return RunJson(target)["problems"].Pluck("message");
}

std::vector<std::string> SeriesOf(const std::string& target) {
  const Json contents = Json::Parse(Cli({"inspect", target, "--format", "json"}).out);
  std::vector<std::string> all;
  for (const Json& series : contents["series"].items()) {
    std::string text = series["name"].text();
    if (series["label"] != "null") text += " [" + series["label"].text() + "]";
    for (const char* key : {"worker", "mode"}) {
      if (series[key] != "null") text += " " + series[key].text();
    }
    text += ":";
    for (const Json& collection : series["collections"].items()) text += " " + collection.text();
    all.push_back(text);
  }
  return all;
}

std::string AsUtf16(std::string_view text) {
  std::string bytes = "\xFF\xFE";
  for (const char c : text) bytes += {c, '\0'};
  return bytes;
}

}  // namespace trainrules::testing
