// Baselines, gates at the end of a run, and waivers.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "cli/baseline/file.h"
#include "engine/baseline/comparison.h"
#include "engine/baseline/recorder.h"
#include "tests/support/harness.h"
#include "tests/support/watch_rig.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Log(unsigned seed, double level = 1, int steps = 400) {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(0, 0.02);
  std::string text = "step,loss,val_acc\n";
  for (int step = 0; step < steps; ++step) {
    const double loss = level * (0.5 + 2 * std::exp(-step / 60.0)) + noise(random);
    text += fmt::format("{},{},{}\n", step, loss, 0.95 - loss / 10);
  }
  return text;
}

class Gates : public ::testing::Test {
 protected:
  Gates() {
    for (unsigned seed = 1; seed <= 5; ++seed) {
      dir.Write(fmt::format("good/seed_{}/metrics.csv", seed), Log(seed));
    }
    made = Cli({"baseline", good, "-o", file});
  }

  Json Judge(const std::string& log, const std::string& baseline, const std::string& config = "") {
    dir.Write("new/metrics.csv", log);
    last = Cli({"run", dir.path() + "/new", "--baseline", baseline, "--format", "json", "--config",
                dir.Write("c.yaml", config)});
    return last.code == 2 ? Json::Parse("null") : Json::Parse(last.out);
  }

  TempDir dir;
  std::string good = dir.path() + "/good";
  std::string file = dir.path() + "/saved/baseline.json";
  CliResult made;
  CliResult last;
};

TEST_F(Gates, AFileAndItsRunsGiveTheSameVerdicts) {
  EXPECT_THAT(made.out, HasSubstr("2 series of 5 runs"));
  for (const std::string& baseline : {file, good}) {
    EXPECT_THAT(AlertsOf(Judge(Log(9), baseline)), IsEmpty());
    EXPECT_EQ(last.code, 0);
    const Json worse = Judge(Log(9, 1.3), baseline);
    EXPECT_EQ(last.code, 1);
    EXPECT_THAT(AlertsOf(worse), ElementsAre("loss_regression@399", "metric_regression@399"));
    EXPECT_EQ(worse["alerts"][1]["caused_by"], worse["alerts"][0]["id"].text());
    const Json& loss = worse["comparisons"][0];
    EXPECT_NEAR(loss["change"].number(), 0.3, 0.02);
    EXPECT_LT(loss["low"].number(), loss["change"].number());
    EXPECT_GT(loss["high"].number(), 0.3);
  }
}

TEST_F(Gates, AFileIsTheSameEachTimeAndReadsBackWhole) {
  const std::string text = ReadFile(file);
  EXPECT_EQ(Cli({"baseline", good, "--jobs", "1"}).out, text);
  EXPECT_EQ(BaselineAsJson(ParseBaseline(text)), text);
  EXPECT_LT(text.size(), 20'000);
}

TEST_F(Gates, AFileOfVersionOneStaysReadable) {
  const Json report = Judge(Log(9, 1.3), ProjectPath("tests/fixtures/baseline/version_1.json"));
  EXPECT_THAT(AlertsOf(report), Contains("loss_regression@399"));
  EXPECT_EQ(report["baseline_runs"], "2");
}

TEST_F(Gates, AFileIsReadAsEditorsSaveIt) {
  std::string windows = "\xEF\xBB\xBF";
  std::string wide = "\xFF\xFE";
  for (const char c : ReadFile(file)) {
    windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
    wide += std::string{c, '\0'};
  }
  for (const std::string& text : {windows, wide}) {
    EXPECT_EQ(Judge(Log(9), dir.Write("b.json", text))["baseline_runs"], "5");
  }
}

TEST_F(Gates, ABadBaselineIsRefusedWithItsPlace) {
  const std::string text = ReadFile(file);
  const auto with = [&](const std::string& old, const std::string& fresh) {
    return std::string(text).replace(text.find(old), old.size(), fresh);
  };
  for (const auto& [content, words] : std::vector<std::pair<std::string, std::string>>{
           {text.substr(0, 900), "not whole JSON"},
           {with("\"version\": 1", "\"version\": 2"), "has version 2"},
           {with("  \"runs\"", "<<<<<<< HEAD\n  \"runs\""), "line 4 starts a merge conflict"},
           {with("\"run\": 0", "\"run\": 5"), "series[0].curves[0].run: there is no such run"},
           {with("\"mean\": [", "\"mean\": [1, "), "curves[0].mean: it is not as long"},
           {"no log at all", "not a known format"}}) {
    Judge(Log(9), dir.Write("b.json", content));
    EXPECT_EQ(last.code, 2);
    EXPECT_THAT(last.err, AllOf(HasSubstr("b.json"), HasSubstr(words)));
  }
}

TEST_F(Gates, NoBaselineIsMadeOfDamagedRunsAndFaultyOnesArePointedOut) {
  dir.Write("nan/metrics.csv", Log(1) + "400,nan,0\n");
  EXPECT_THAT(Cli({"baseline", dir.path() + "/nan"}).err, HasSubstr("may not be a good one"));

  std::string events = ReadFile(file);
  const CliResult result = Cli({"baseline", good, dir.path() + "/absent", "-o", file});
  EXPECT_EQ(result.code, 3);
  EXPECT_EQ(ReadFile(file), events);
}

TEST_F(Gates, ARunThatIsCutShortOrRenamedFails) {
  EXPECT_THAT(AlertsOf(Judge(Log(9, 1, 200), file)), ElementsAre("incomplete_run@199"));
  const Json renamed = Judge("step,lr\n0,1\n1,1\n", file);
  EXPECT_EQ(last.code, 1);
  EXPECT_THAT(renamed["alerts"][0]["series"].Pluck("name"), ElementsAre("loss", "val_acc"));
}

TEST_F(Gates, ASeedThatDiedEarlyDoesNotShortenTheComparison) {
  dir.Write("good/seed_6/metrics.csv", Log(6, 1, 30));
  EXPECT_THAT(Cli({"baseline", good, "-o", file}).err, HasSubstr("run seed_6 ends far sooner"));
  for (const std::string& baseline : {file, good}) {
    EXPECT_EQ(Judge(Log(9), baseline)["comparisons"][0]["last_step"], "399");
  }
}

TEST_F(Gates, ARunOfASweepThatLoggedNothingIsNoPass) {
  for (const char* content : {"", "\x01\x02\x03"}) {
    const std::string log = dir.Write("good/crashed/metrics.csv", content);
    const CliResult result = Cli({"run", good});
    EXPECT_EQ(result.code, 3);
    EXPECT_THAT(result.out, HasSubstr(log + " is named like the other runs' logs"));
  }
  EXPECT_EQ(Cli({"run", good, "--exclude", "crashed"}).code, 0);
}

TEST_F(Gates, NoReportReplacesAnInput) {
  const std::string log = good + "/seed_1/metrics.csv";
  const std::string before = ReadFile(log) + ReadFile(file);
  EXPECT_EQ(Cli({"run", good, "--junit", log}).code, 2);
  EXPECT_EQ(Cli({"run", good, "--baseline", file, "--markdown", file}).code, 2);
  EXPECT_EQ(Cli({"baseline", good, "-o", log}).code, 2);
  EXPECT_EQ(ReadFile(log) + ReadFile(file), before);
}

TEST_F(Gates, ARunNeedNotHaveTheSeriesOfAnotherLogger) {
  dir.Write("good/other/metrics.csv", "step,loss,lr,grad_norm\n0,2,1,1\n399,0.5,1,1\n");
  EXPECT_EQ(RuleOf(Judge(Log(9), good), "incomplete_run")["status"], "passed");
}

TEST_F(Gates, ABaselineThatNoRuleUsesIsNoPass) {
  Judge(Log(9), file, R"(rules: [{use: incomplete_run, enabled: false},
    {use: loss_regression, enabled: false}, {use: metric_regression, enabled: false}])");
  EXPECT_EQ(last.code, 3);
  EXPECT_THAT(last.out, HasSubstr("nothing could be compared with the baseline"));
}

TEST_F(Gates, DeterminismIsTestedToTheStep) {
  const std::string first = good + "/seed_1";
  const std::string config = ReadFile(ProjectPath("configs/determinism.yaml"));
  Cli({"baseline", first, "--exact", "-o", file});
  std::string changed = Log(1);
  changed.replace(changed.find("\n333,") + 14, 1,
                  changed[changed.find("\n333,") + 14] == '1' ? "2" : "1");
  for (const std::string& baseline : {file, first}) {
    EXPECT_THAT(AlertsOf(Judge(Log(1), baseline, config)), IsEmpty());
    EXPECT_THAT(AlertsOf(Judge(changed, baseline, config)), ElementsAre("similar_across_runs@333"));
    EXPECT_EQ(last.code, 1);
  }
}

TEST_F(Gates, AUsersRuleReadsTheBandAndNeedsItsBaseline) {
  const std::string config = R"(
packs: []
rules:
  - {name: above, select: {name: loss}, when: value > 1.2 * baseline.high, for: 20})";
  EXPECT_THAT(Judge(Log(9, 1.5), file, config)["alerts"].Pluck("rule"), Contains("above"));
  EXPECT_EQ(RuleOf(Judge(Log(9), file, config), "above")["status"], "passed");
  const CliResult without = Cli({"run", dir.path() + "/new", "-c", dir.path() + "/c.yaml"});
  EXPECT_EQ(without.code, 3);
  EXPECT_THAT(without.out, HasSubstr("there is no baseline"));
}

TEST_F(Gates, AnAbsoluteGateJudgesOnlyTheLastPoint) {
  const std::string config = R"(
sources: [run.csv]
packs: []
rules: [{name: floor, select: {name: acc}, at: end, when: "mean(value, 2) < 0.9"}])";
  const auto alerts = [&](const std::string& rows) {
    dir.Write("run.csv", "step,acc\n" + rows);
    return RunJson(dir.Write("c.yaml", config));
  };
  EXPECT_EQ(alerts("0,0.1\n1,0.9\n2,0.95\n")["verdict"], "passed");
  const Json failed = alerts("0,0.99\n1,0.95\n2,0.7\n");
  EXPECT_THAT(AlertsOf(failed), ElementsAre("floor@2"));
  EXPECT_EQ(alerts("0,0.99\n")["verdict"], "not_judged");
}

TEST_F(Gates, AWaiverHoldsForWhatItNamesUntilItExpires) {
  const auto waiver = [](const std::string& more) {
    return "waivers: [{rule: loss_regression, reason: new tokenizer, " + more + "}]";
  };
  const Json report = Judge(Log(9, 1.3), file, waiver("expires: 2999-01-01, series: [lo*]"));
  EXPECT_EQ(report["alerts"][0]["waiver"]["reason"], "new tokenizer");
  EXPECT_EQ(report["alerts"][1]["caused_by"], "null");
  EXPECT_EQ(last.code, 1);

  const std::string alone = "\nrules: [{use: metric_regression, enabled: false}]";
  Judge(Log(9, 1.3), file, waiver("expires: 2999-01-01") + alone);
  EXPECT_EQ(last.code, 0);
  Judge(Log(9, 1.3), file, waiver("expires: 2999-01-01, series: [other]") + alone);
  EXPECT_EQ(last.code, 1);
  Judge(Log(9, 1.3), file, waiver("expires: 2020-01-01") + alone);
  EXPECT_EQ(last.code, 1);
  EXPECT_THAT(last.err, HasSubstr("has expired"));
  EXPECT_THAT(last.out, HasSubstr("its waiver expired on 2020-01-01"));
}

TEST_F(Gates, MistakesAreRefusedInTheirPlace) {
  const std::string rule = "rules: [{name: r, select: {name: x}, ";
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"waivers: [{rule: hang, reason: x}]", "expires"},
           {"waivers: [{rule: hang, reason: x, expires: 2030-02-30}]", "this is no date"},
           {"waivers: [{rule: hnag, reason: x, expires: 2030-02-03}]", "did you mean 'hang'"},
           {rule + R"(let: {c: 'compare("mean")'}, when: c.low > 0}])", "add 'at: end'"},
           {rule + R"(at: end, let: {c: 'compare("men")'}, when: c.low > 0}])", "'mean'"},
           {rule + R"(at: end, when: 'compare("mean") > 0'}])", "name it under 'let'"},
           {rule + "at: end, for: 3, when: finite}]", "judged once"},
           {rule + "when: value > baseline.hihg}]", "did you mean 'high'"}}) {
    const CliResult result = Cli({"check", dir.Write("c.yaml", text)});
    EXPECT_EQ(result.code, 2) << text;
    EXPECT_THAT(result.err, AllOf(HasSubstr("c.yaml:1:"), HasSubstr(words)));
  }
}

TEST(GatesUnderWatch, AreJudgedWhenTheJobHasEndedAndAWaivedOneFailsNothing) {
  WatchRig rig(R"(
packs: []
rules: [{name: floor, select: {name: val_acc}, at: end, when: value < 0.99}]
waivers: [{rule: floor, reason: known, expires: 2999-01-01}])");
  rig.Write("metrics.csv", Log(1));
  rig.Start();
  rig.Settle();
  EXPECT_THAT(rig.Fired(), IsEmpty());
  EXPECT_EQ(rig.Finish().verdict, Verdict::kPassed);
  EXPECT_THAT(rig.Fired(), ElementsAre("floor@399"));
}

// How often the interval leaves out 0 for a run that differs from the baseline only by chance.
double MissRate(size_t runs, double seed_spread, double correlation) {
  constexpr int kTrials = 400;
  std::mt19937 random(7);
  std::normal_distribution<double> normal;
  const Series series;
  const auto make = [&] {
    CurveRecorder recorder;
    const double level = 1 + seed_spread * normal(random);
    double wander = normal(random);
    for (int64_t step = 0; step < 300; ++step) {
      wander = correlation * wander + std::sqrt(1 - correlation * correlation) * normal(random);
      recorder.Add({&series, step, kUnknown, level + 0.1 * wander});
    }
    return recorder.Finish(48);
  };
  int misses = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Curve> known_good(runs);
    std::ranges::generate(known_good, make);
    const auto result = Compare({.confidence = 0.9, .assumed_spread = 0}, make(), known_good, 1);
    misses += result->low > 0 || result->high < 0 ? 1 : 0;
  }
  return static_cast<double>(misses) / kTrials;
}

TEST(Comparison, AnIntervalHoldsAsOftenAsItSays) {
  EXPECT_NEAR(MissRate(5, 0.05, 0), 0.1, 0.04);
  // One run shows only its own noise. Taken as independent, this would miss 7 times in 10.
  EXPECT_LT(MissRate(1, 0, 0.9), 0.14);
}

}  // namespace
}  // namespace trainrules::testing
