#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Sweep : public ::testing::Test {
 protected:
  void Log(const std::string& run, const std::vector<double>& values,
           const std::string& tag = "loss") const {
    dir.Write("sweep/" + run + "/events.out.tfevents.1", ScalarFile(tag, values));
  }

  TempDir dir;
  const std::string sweep = dir.path() + "/sweep";
};

TEST_F(Sweep, EndsWithItsRunsByVerdict) {
  Log("a_good", {3, 2, 1});
  Log("b_empty", {});
  Log("c_bad", {3, 2, NAN, 1});
  const CliResult result = Cli({"run", sweep});
  EXPECT_EQ(result.code, 1);
  EXPECT_THAT(result.out, HasSubstr("Runs: 1 failed, 1 not judged, 1 passed\n"
                                    "  verdict     run      last step  findings\n"
                                    "  failed      c_bad    3          non_finite at step 2\n"
                                    "  not judged  b_empty             no readable values\n"
                                    "  passed      a_good   2\n\nFAILED"));
  EXPECT_THAT(RunJson(sweep)["runs"].Pluck("verdict"),
              ElementsAre("passed", "not_judged", "failed"));
  EXPECT_THAT(Cli({"run", sweep + "/c_bad"}).out, Not(HasSubstr("Runs:")));
}

TEST_F(Sweep, ListsEveryFailedRunAndSomeOfTheRest) {
  for (int i = 0; i < 25; ++i) {
    Log(fmt::format("good_{}", i), {3, 2, 1});
    Log(fmt::format("bad_{}", i), {3, NAN});
  }
  const std::string out = Cli({"run", sweep}).out;
  EXPECT_THAT(out, HasSubstr("Runs: 25 failed, 25 passed\n"));
  EXPECT_THAT(out, HasSubstr("failed   bad_24 "));
  EXPECT_THAT(out, HasSubstr("passed   good_19  2\n  and 5 more runs"));
}

TEST_F(Sweep, GivesEachRunTheVerdictThatItHasAlone) {
  Log("has_both", {3, 2, 1});
  Log("has_both/train", {1, 1, 1}, "reward");
  Log("lacks_reward", {3, 2, 1});
  Log("nan", {3, NAN});
  const std::string config =
      dir.Write("c.yaml", "rules: [{name: low, select: {name: reward}, when: value < 0}]");
  for (const std::string fail_on : {"warning", "never"}) {
    const auto judge = [&](const std::string& path) {
      return Json::Parse(
          Cli({"run", path, "-c", config, "--fail-on", fail_on, "--format", "json"}).out);
    };
    const Json runs = judge(sweep)["runs"];
    EXPECT_THAT(runs.Pluck("verdict"),
                ElementsAre("passed", "not_judged", fail_on == "never" ? "not_judged" : "failed"));
    for (const Json& run : runs.items()) {
      EXPECT_EQ(run["verdict"], judge(sweep + "/" + run["name"].text())["verdict"].text());
    }
  }
}

}  // namespace
}  // namespace trainrules::testing
