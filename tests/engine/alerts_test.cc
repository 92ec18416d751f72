#include <gmock/gmock.h>

#include "model/format.h"
#include "tests/support/scenario.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Status = RuleOutcome::Status;

// A config whose only rule is "r", with these further keys.
std::string Only(const std::string& keys, const std::string& select = "{}") {
  return "packs: []\nrules:\n  - {name: r, select: " + select + ", " + keys + "}\n";
}

TEST(Alerts, FireAfterTheConditionHasHeldAndResolve) {
  Scenario run(Only("when: value > 5, for: 3, resolve_after: 2"));
  run.AddAll({"x"}, {9, 9, 0, 9, 9, 9, 0, 9, 0, 0, 9});
  ASSERT_THAT(run.Alerts(), ElementsAre("r@5"));
  const Alert& alert = run.Result().alerts[0];
  EXPECT_EQ(alert.since_step, 3);
  EXPECT_EQ(alert.context.last_good_step, 2);
  EXPECT_EQ(alert.resolved.value_or(Point()).step, 9);
  EXPECT_EQ(alert.context.history.size(), 6);
  EXPECT_EQ(alert.message, "x: value > 5");
}

// What the first alert's threshold is, in words.
std::string ThresholdOf(const std::string& keys, const std::vector<double>& values) {
  Scenario run(Only(keys));
  run.AddAll({"x"}, values);
  const std::optional<Threshold>& threshold = run.Result().alerts.at(0).context.threshold;
  if (!threshold) return "none";
  return (threshold->is_of_level ? "level " : "") + std::string(threshold->is_upper ? "> " : "< ") +
         FormatExact(threshold->value);
}

TEST(Alerts, KnowTheThresholdOfWhatTheyShow) {
  EXPECT_EQ(ThresholdOf("when: value > 0.1", {0, 9}), "> 0.1");
  EXPECT_EQ(ThresholdOf("when: value <= -3", {0, -9}), "< -3");
  EXPECT_EQ(ThresholdOf("when: value > 0 and value < 0.001", {1, 1e-40}), "< 0.001");
  EXPECT_EQ(ThresholdOf("when: value > 2 and value > 3 * first(value)", {2, 9}), "> 6");
  EXPECT_EQ(ThresholdOf("show: value, when: log10(value) - first(value) > 1", {1, 900}), "> 100");
  EXPECT_EQ(ThresholdOf("show: 1000 * value, when: value < 0.5", {1, 0.1}), "< 500");
  EXPECT_EQ(ThresholdOf(R"(show: value, when: "mean(value, 2) > 4")", {1, 9}), "level > 4");
  EXPECT_EQ(ThresholdOf("when: value == 0", {1, 0}), "none");
  EXPECT_EQ(ThresholdOf("when: value == 5", {1, 5}), "none");
  EXPECT_EQ(ThresholdOf(R"(show: value, when: "sum(value, 2) - max(value, 2) > 4")", {5, 9}),
            "none");
  EXPECT_EQ(ThresholdOf("when: not finite", {1, kNan}), "none");
  EXPECT_EQ(ThresholdOf("show: value, when: step > 0", {1, 2}), "none");
}

TEST(Alerts, ForCountsStepsSecondsOrSeveralAtOnce) {
  for (const auto& [span, alert] :
       {std::pair("200 steps", "r@200"), {"30s", "r@300"}, {"[5, 200 steps]", "r@400"}}) {
    Scenario run(Only(std::string("when: value > 5, for: ") + span));
    for (int step = 0; step < 900; step += 100) run.Add({"x"}, step, 9, step / 10.0);
    EXPECT_THAT(run.Alerts(), ElementsAre(alert));
  }
}

TEST(Alerts, WaitOutTheWarmUpAndAreNotEndedByNan) {
  Scenario run(Only("when: value > 5, after: 2 steps"));
  run.AddAll({"x"}, {9, 9, 9, kNan, kNan});
  ASSERT_THAT(run.Alerts(), ElementsAre("r@2"));
  EXPECT_FALSE(run.Result().alerts[0].resolved);
}

TEST(Alerts, SeriesThatOffendTogetherShareOneThatEndsWithTheLast) {
  Scenario run(Only("when: value > 5"));
  for (int step = 0; step < 9; ++step) {
    run.Add({"a"}, step, step == 2 || step == 3 || step == 7 ? 9 : 0);
    run.Add({"b"}, step, step == 1 || step == 2 ? 9 : 0);
  }
  ASSERT_THAT(run.Alerts(), ElementsAre("r@1", "r@7"));
  const Alert& first = run.Result().alerts[0];
  EXPECT_EQ(first.series.at(0).name + first.series.at(1).name, "ba");
  EXPECT_EQ(first.resolved.value_or(Point()).step, 4);
}

TEST(Alerts, IdsComeFromRunRuleRestartAndEpisodeAlone) {
  Scenario run(Only("when: value > 5"));
  run.AddAll({"x"}, {9, 0, 9});
  run.AddAll({"x"}, {9}, 1);
  std::vector<std::string> ids;
  for (const Alert& alert : run.Result().alerts) ids.push_back(alert.id);
  EXPECT_THAT(
      ids, ElementsAre(AlertId(".", "r", 0, 0), AlertId(".", "r", 0, 1), AlertId(".", "r", 1, 0)));
  EXPECT_EQ(ids[0], "1376550be5ee8b53");  // FNV-1a. Receivers store ids, so it may never change.
}

TEST(Alerts, AGraverCaseIsNotHiddenInAnOpenAlert) {
  Scenario run(
      Only("cases: [{when: value > 1, severity: info}, {when: value > 5, severity: critical}]"));
  run.AddAll({"x"}, {2, 9});
  ASSERT_THAT(run.Alerts(), ElementsAre("r@0", "r@1"));
  EXPECT_EQ(run.Result().alerts[1].severity, Severity::kCritical);
}

TEST(Alerts, AFlappingRuleStopsAtItsLimitAndSaysSo) {
  Scenario run(Only("when: step % 2 == 0"));
  run.AddAll({"x"}, std::vector<double>(5000));
  EXPECT_EQ(run.Alerts().size(), 1000);
  EXPECT_THAT(run.Result().notes, ElementsAre(HasSubstr("1,000 alerts")));
}

TEST(Alerts, MessagesShowExpressionsInTheirFormat) {
  Scenario run(Only(
      R"(when: value > 0, params: {w: 2 steps}, message: '{{{name}}} on {worker}: {value:.2f} )"
      R"({value:.0%} {step:d} {w} {if(value > 1, "a:b", "low")} {previous(value)} {finite}')"));
  run.Add({"{x}", "rank_1"}, 12, 1.256);
  EXPECT_EQ(run.Result().alerts.at(0).message,
            "{{x}} on rank_1: 1.26 126% 12 2 steps a:b unknown true");
}

TEST(Alerts, ContextIsOfTheAlertsStepHoweverLongTheRunGoesOn) {
  Scenario run(Only("when: value > 5", "{name: x}"));
  for (int step = 0; step < 20'000; ++step) {
    run.Add({"loss_box"}, step, -1);
    run.Add({"total_loss"}, step, step);
    run.Add({"x"}, step, step == 7 ? 9 : 0);
    run.Add({"lr"}, step, 10 * step);
  }
  const std::vector<Reading>& readings = run.Result().alerts.at(0).context.readings;
  ASSERT_EQ(readings.size(), 2);
  EXPECT_EQ(readings[0].point.value, 7);
  EXPECT_EQ(readings[1].point.value, 70);
}

TEST(Joins, GiveTheLatestValueAndRunWindowsOnTheOtherSeriesOwnPoints) {
  Scenario run(
      Only("with: {train: {mode: train}}, when: 'value > 2 * mean(train.value, 2)', message: "
           "'{mean(train.value, 2)}'",
           "{mode: eval}"));
  run.Add({"val_loss"}, 0, 99);
  run.AddAll({"train_loss"}, {50, 4, 2});
  run.Add({"val_loss"}, 2, 7);
  ASSERT_THAT(run.Alerts(), ElementsAre("r@2"));
  EXPECT_EQ(run.Result().alerts[0].message, "3");
}

TEST(Joins, StayOnTheirWorkerUnlessToldOtherwise) {
  for (const bool any_worker : {false, true}) {
    Scenario run(Only(std::string("when: value > other.value, with: {other: {name: y") +
                          (any_worker ? ", same: []}}" : "}}"),
                      "{name: x}"));
    run.Add({"y", "rank_0"}, 0, 1);
    run.Add({"x", "rank_1"}, 0, 2);
    EXPECT_EQ(run.Outcome("r").status, any_worker ? Status::kFired : Status::kNoData);
  }
}

TEST(Across, LayersWaitForTheWholeStepAndStayOnTheirWorker) {
  Scenario run(Only("when: value < 0.1 * max(value across layers)"));
  for (int step = 0; step < 3; ++step) {
    run.Add({"a", "w0"}, step, 1);
    run.Add({"a", "w1"}, step, 500);
    run.Add({"b", "w0"}, step, step == 2 ? 50 : 2);
  }
  ASSERT_THAT(run.Alerts(), ElementsAre("r@2"));
  EXPECT_EQ(DisplayName(run.Result().alerts[0].series.at(0)), "a (w0)");
}

TEST(Across, WorkersWaitForALaggardWithinTheBoundAndCountItBeyond) {
  for (const int lag : {30, 200}) {
    Scenario run(Only("when: value != max(value across workers)"));
    run.Add({"x", "w0"}, 0, 1);
    run.Add({"x", "w1"}, 0, 1);
    run.AddAll({"x", "w0"}, std::vector<double>(lag, 1), 1);
    run.AddAll({"x", "w1"}, {1, 1, 5}, 1);
    if (lag == 30) {
      EXPECT_THAT(run.Alerts(), ElementsAre("r@3"));
    } else {
      EXPECT_THAT(run.Alerts(), IsEmpty());
      EXPECT_THAT(run.Result().notes, ElementsAre(HasSubstr("3 points came after")));
    }
  }
}

TEST(NoData, IsNeverAPassAndSaysWhy) {
  for (const auto& [config, why] : std::vector<std::pair<std::string, std::string>>{
           {Only("when: value > 5", "{name: 'trian/*'}"), "nearest names are train/loss"},
           {Only("when: value > 5", "{collection: weights}"), "the run has"},
           {Only("when: 'mean(value, 10) > 5'"), "its longest series has 3 points"},
           {Only("when: value > 0, for: 10"), "ends before it has held for 10 points"},
           {Only("when: value > 5, after: 10 steps"), "warm-up of 10 steps"},
           {Only("when: zero_count > 5", "{collection: gradients}"), "do not give zero_count"}}) {
    Scenario run(config);
    run.AddAll({"train/loss"}, {3, 2, 1});
    run.AddAll({"grad_norm/fc1"}, {3, 2, 1});
    EXPECT_EQ(run.Outcome("r").status, Status::kNoData) << config;
    EXPECT_THAT(run.Outcome("r").why, HasSubstr(why));
  }
}

}  // namespace
}  // namespace trainrules::testing
