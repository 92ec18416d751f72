#include <gmock/gmock.h>

#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ConfigFile : public ::testing::Test {
 protected:
  ConfigFile() { dir.Write("run/events.out.tfevents.1", ScalarFile("loss", {3, 2, 9, NAN})); }

  std::string Write(const std::string& text) const { return dir.Write("c.yaml", text); }
  Json Run(const std::string& rest) const {
    return RunJson(Write("sources: [{path: run}]\n" + rest));
  }

  TempDir dir;
};

TEST_F(ConfigFile, AnErrorShowsFileLineColumnCaretAndSuggestion) {
  const CliResult result =
      Cli({"run", Write("sources: [run]\nrules:\n  - name: é\n    wehn: 1\n")});
  EXPECT_EQ(result.code, 2);
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(result.err, dir.path() +
                            "/c.yaml:4:5: error: unknown key 'wehn'\n"
                            " 4 |     wehn: 1\n"
                            "   |     ^\n"
                            "   = did you mean 'when'?\n");
}

TEST_F(ConfigFile, ASelectorThatLeavesABuiltInNothingIsNamed) {
  const std::string config =
      Write("sources: [run]\nrules: [{use: non_finite, select: {name: los}}]");
  EXPECT_THAT(Cli({"run", config}).out, HasSubstr("non_finite: no series matches"));
}

TEST_F(ConfigFile, EveryKindOfMistakeIsRefusedInItsPlace) {
  const std::string rule = "rules:\n  - name: r\n    select: {name: loss}\n";
  const std::string valid = rule + "    when: value > 1\n";
  for (const auto& [text, place, words] : std::vector<std::array<std::string, 3>>{
           {"packs: []\npacks: []", "2:1", "given twice"},
           {"version: 2", "1:10", "version 1"},
           {"packs: [defualt]", "1:9", "did you mean 'default'"},
           {"packs: [default@9]", "1:9", "unknown pack"},
           {"sources:\n  - pth: x", "2:5", "did you mean 'path'"},
           {"rules:\n\t- use: x", "2:1", "spaces, not tabs"},
           {"rules:\n  - use: nonfinite", "2:10", "did you mean 'non_finite'"},
           {"rules:\n  - use: non_finite\n  - use: non_finite", "3:10", "given twice"},
           {"rules:\n  - use: vanishing_gradient\n    params: {treshold: 1}", "3:14",
            "did you mean 'threshold'"},
           {"rules:\n  - use: vanishing_gradient\n    params: {threshold: tiny}", "3:25",
            "takes a number"},
           {"rules:\n  - use: low_gpu_utilization\n    params: {window: -5}", "3:22", "above 0"},
           {rule, "2:5", "'when' is missing"},
           {rule + "    when: value > vaule", "4:19", "did you mean 'value'"},
           {rule + "    when: \"'é' == 1 + vaule\"", "4:23", "did you mean 'value'"},
           {rule + "    when: >\n      value > 1\n      and l3 > 1", "6:11", "did you mean 'l1'"},
           {rule + "    when: value", "4:11", "expected a condition"},
           {rule + "    when: !finite", "4:11", "write 'not'"},
           {valid + "    for: 3 stpes", "5:12", "expected an operator"},
           {valid + "    severity: critcal", "5:15", "did you mean 'critical'"},
           {valid + "    message: \"is {valu:.3g}\"", "5:19", "did you mean 'value'"},
           {valid + "    message: \"is {value:>999}\"", "5:25", "not a format"},
           {valid + "    let: {a: b + 1, b: a}", "5:24", "in terms of itself"},
           {valid + "    let: {unused: nope}", "5:19", "unknown name"},
           {"rules:\n  - {name: r, when: finite, select: {regex: 'a(b'}}", "2:49",
            "not a regular expression"},
           {"rules:\n  - name: r\n    select: {name: *attn*}", "3:20", "in quotes"},
           {"{\"packs\": []},", "1:14", "belongs to no list or mapping"},
           {"packs: []\n---\n, x", "3:1", "belongs to no list or mapping"},
           {"a: &a [*a]", "1:4", "nested over 32 deep"},
           {"packs: []\n---\npacks: []", "3:1", "single YAML document"}}) {
    const CliResult result = Cli({"check", Write(text)});
    EXPECT_EQ(result.code, 2) << text;
    EXPECT_THAT(result.err, AllOf(HasSubstr("c.yaml:" + place + ": error"), HasSubstr(words)));
  }
}

TEST_F(ConfigFile, AnAliasBombIsRefused) {
  std::string text = "a0: &a0 [x]\n";
  for (int i = 1; i < 30; ++i) {
    const std::string previous = "*a" + std::to_string(i - 1);
    text += "a" + std::to_string(i) + ": &a" + std::to_string(i);
    text.append(" [").append(previous).append(", ").append(previous).append("]\n");
  }
  EXPECT_THAT(Cli({"check", Write(text)}).err, HasSubstr("aliases expand"));
}

TEST_F(ConfigFile, ReadsTheSameAsWindowsSavesIt) {
  const std::string text =
      "sources:\r\n  - run\r\nrules:\r\n  - use: non_finite\r\n    severity: Info\r\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : text) utf16 += {c, '\0'};
  for (const std::string& bytes : {"\xEF\xBB\xBF" + text, utf16}) {
    EXPECT_THAT(RunJson(Write(bytes))["alerts"].Pluck("severity"), ElementsAre("info"));
  }
}

TEST_F(ConfigFile, TunesCopiesReplacesAndSwitchesOffBuiltIns) {
  EXPECT_THAT(AlertsOf(Run("packs: [default@1]")), ElementsAre("non_finite@3"));
  EXPECT_THAT(AlertsOf(Run("rules: [{use: non_finite, enabled: false}]")), ElementsAre());
  EXPECT_THAT(AlertsOf(Run("rules: [{use: non_finite, select: {mode: eval}}]")), ElementsAre());
  EXPECT_THAT(AlertsOf(Run("packs: []\nrules: [{use: non_finite, name: mine}]")),
              ElementsAre("mine@3"));
  EXPECT_THAT(AlertsOf(Run("rules: [{name: non_finite, select: {}, when: value > 5}]")),
              ElementsAre("non_finite@2"));
}

TEST_F(ConfigFile, ParametersTakeNumbersLengthsListsAndText) {
  EXPECT_THAT(AlertsOf(Run(R"(packs: []
rules:
  - &first
    name: a
    select: {collection: losses}
    params: {limit: 010, window: 2 points, bad: [8, 9], which: "lo*", top: .inf}
    when: mean(value, window) < limit and value in bad and name matches which and value < top
  - {<<: *first, name: b}
)")),
              ElementsAre("a@2", "b@2"));
}

TEST_F(ConfigFile, ARequiredRuleWithoutDataIsNoPass) {
  const std::string quiet = "packs: []\nrules:\n  - {name: fine, select: {}, when: value > 99}\n";
  EXPECT_EQ(Run(quiet + "  - {use: low_gpu_utilization}")["verdict"], "passed");
  EXPECT_EQ(Run(quiet + "  - {use: low_gpu_utilization, required: true}")["verdict"], "not_judged");
  EXPECT_EQ(Run(quiet + "  - {name: r, select: {name: x}, when: finite}")["verdict"], "not_judged");
  EXPECT_EQ(
      Run(quiet + "  - {name: r, select: {name: x}, when: finite, required: false}")["verdict"],
      "passed");
  EXPECT_EQ(Run("packs: []")["verdict"], "not_judged");
  EXPECT_EQ(Run("rules: [{name: r, select: {name: x}, when: finite}]")["verdict"], "failed");
}

TEST_F(ConfigFile, AnUnknownCollectionIsAWarningSinceDataCanRecordIt) {
  const CliResult result =
      Cli({"check", Write("rules: [{name: r, select: {collection: gradient}, when: finite}]")});
  EXPECT_EQ(result.code, 0);
  EXPECT_THAT(result.err, AllOf(HasSubstr("1:40: warning"), HasSubstr("did you mean 'gradients'")));
}

TEST_F(ConfigFile, ARunawayPatternIsRefused) {
  dir.Write("run/events.out.tfevents.1", ScalarFile(std::string(200, 'a') + "!", {1}));
  const CliResult result =
      Cli({"run",
           Write("sources: [run]\nrules: [{name: r, select: {regex: '^(a+)+$'}, when: finite}]")});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("takes too long"));
}

}  // namespace
}  // namespace trainrules::testing
