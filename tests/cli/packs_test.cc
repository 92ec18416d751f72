// Packs as files, and `rules test`.

#include <gmock/gmock.h>

#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Packs : public ::testing::Test {
 protected:
  Packs() {
    dir.Write("run/events.out.tfevents.1", ScalarFile("cost/a", {3, 2, 9, NAN}));
    dir.Write("team/pack.yaml", R"(
collections: {losses: ["cost/*"]}
rules:
  - {name: high, select: {collection: losses}, params: {limit: 5}, when: value > limit}
  - {name: sleeping, select: {name: absent}, when: value > 0}
  - {use: non_finite, severity: info})");
  }

  CliResult Test(const std::string& text) const {
    return Cli({"test", dir.Write("a.test.yaml", text)});
  }

  TempDir dir;
};

TEST_F(Packs, AFileAddsRulesThatAConfigCanTune) {
  const std::string start = "sources: [run]\npacks: [team/pack.yaml]\n";
  const Json report = RunJson(dir.Write("c.yaml", start));
  EXPECT_THAT(AlertsOf(report), ElementsAre("high@2", "non_finite@3"));
  EXPECT_EQ(RuleOf(report, "sleeping")["required"], "false");

  const Json tuned = RunJson(dir.Write(
      "c.yaml", start + "rules: [{use: high, params: {limit: 1}}, {use: non_finite, for: 1}]"));
  EXPECT_THAT(AlertsOf(tuned), ElementsAre("high@0", "non_finite@3"));
  EXPECT_EQ(tuned["alerts"][1]["severity"], "info");

  EXPECT_THAT(Cli({"run", dir.path() + "/run", "--pack", dir.path() + "/team/pack.yaml"}).out,
              HasSubstr("WARNING high at step 2"));
}

TEST_F(Packs, MistakesAreRefusedInTheirPlace) {
  dir.Write("loop.yaml", "packs: [loop.yaml]");
  dir.Write("bad.yaml", "sources: [run]");
  const std::string rule = "rules: [{name: r, select: {name: x}, ";
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"packs: [none.yaml]", "c.yaml:1:9: error: cannot read this pack"},
           {"packs: [loop.yaml]", "does a pack list itself?"},
           {"packs: [bad.yaml]", "bad.yaml:1:1: error: unknown key 'sources'"},
           {rule + "when: finite, caused_by: loss_spoke}]", "did you mean 'loss_spike'"},
           {rule + "when: element > 0}]", "has a value for each element"},
           {rule + "when: 'max(value across units) > 0'}]", "one value for each item"},
           {rule + "with: {y: {name: y}}, when: 'any(y.element > 0 across elements)'}]",
            "add 'step'"},
           {"rules: [{name: r, select: {name: $x}, when: finite}]", "has no parameter 'x'"}}) {
    const CliResult result = Cli({"check", dir.Write("c.yaml", text)});
    EXPECT_EQ(result.code, 2) << text;
    EXPECT_THAT(result.err, HasSubstr(words));
  }
}

TEST_F(Packs, ARuleTestFailsOnEveryKindOfDifference) {
  const std::string start = "config: team/pack.yaml\nrule: high\ntests:\n  - {name: t, ";
  const std::string fires = start + "series: {loss: [1, 9]}, expect: ";
  EXPECT_EQ(Test(fires + "[{step: 1, series: loss, resolved: false}]}").code, 0);
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {fires + "[]}", "did not expect warning high at step 1"},
           {fires + "no_data}", "did not expect"},
           {fires + "[high, high]}", "alert 2 did not come"},
           {fires + "[{step: [2, 5]}]}", "expected a step from 2 to 5"},
           {fires + "[{severity: info}]}", "expected severity info"},
           {fires + "[{resolved: true}]}", "it to resolve"},
           {fires + "[{series: other}]}", "the series other"},
           {fires + "[{worker: rank_1}]}", "the worker rank_1"},
           {fires + "[{message: huge}]}", "'huge' in the message"},
           {fires + "[{caused_by: high}]}", "caused by high"},
           {start + "series: {loss: [1]}, expect: no_data}", "expected no_data"},
           {start + "series: {lost: [9]}, expect: []}", "high had no data"}}) {
    const CliResult result = Test(text);
    EXPECT_EQ(result.code, 1) << text;
    EXPECT_THAT(result.out, AllOf(HasSubstr(words), HasSubstr("FAILED  1 of 1 test")));
  }
}

TEST_F(Packs, ARuleTestOfSilenceFailsIfOnlyOtherRulesHadData) {
  const CliResult result =
      Cli({"test", dir.Write("own.test.yaml",
                             "rules: [{name: own, select: {name: z_loss}, when: value > 0}]\n"
                             "tests: [{name: t, series: {loss: [3, 2]}, expect: []}]")});
  EXPECT_EQ(result.code, 1);
  EXPECT_THAT(result.out, HasSubstr("own had no data"));
}

TEST_F(Packs, AWrongRuleTestIsRefusedInItsPlace) {
  const std::string start = "tests:\n  - {name: t, expect: [], ";
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"tests: []", "1:8: error: 'tests' is empty"},
           {start + "series: {loss: step}}", "'steps' is missing"},
           {start + "steps: 5, series: {loss: 'mean(step, 3)'}}", "only arithmetic"},
           {start + "steps: 5, series: {loss: stpe}}", "did you mean 'step'"},
           {start + "steps: 9999999, series: {w: {elements: 1}}}", "at most 100 million"},
           {start + "rule: los_spike, series: {loss: [1]}}", "did you mean 'loss_spike'"}}) {
    const CliResult result = Test(text);
    EXPECT_EQ(result.code, 2) << text;
    EXPECT_THAT(result.err, HasSubstr(words));
  }
}

}  // namespace
}  // namespace trainrules::testing
