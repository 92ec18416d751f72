#include "cli/repeated_alerts.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// How one logger saw a job whose loss is NaN from step 123.
struct Log {
  std::string name = "loss";
  int every = 1;
  int steps_per_unit = 1;
  int start_seconds = 0;
  double scale = 1;
  int first_nan = 123;

  template <typename Line>
  std::string Text(const Line& line) const {
    std::string text;
    for (int step = 0; step <= 200; step += every) {
      const double value = step < first_nan ? scale * 100 / (step + 30) : NAN;
      text += line(step / steps_per_unit, value, int64_t{1'700'000'000} + start_seconds + step);
    }
    return text;
  }
};

class TwoLoggers : public ::testing::Test {
 protected:
  void TensorBoard(const std::string& folder, const Log& log = {}) const {
    dir.Write(folder + "/events.out.tfevents.1", log.Text([&](int step, double value, int64_t at) {
      return ScalarRecord(log.name, step, value, static_cast<double>(at));
    }));
  }

  void Mlflow(const std::string& folder, const Log& log = {}) const {
    dir.Write(folder + "/metrics/" + log.name, log.Text([](int step, double value, int64_t at) {
      return fmt::format("{} {:.4f} {}\n", 1000 * at, value, step);
    }));
  }

  std::vector<std::string> Runs() const { return RunJson(dir.path())["alerts"].Pluck("run"); }

  TempDir dir;
};

TEST_F(TwoLoggers, RaiseOneAlertThatNamesBoth) {
  TensorBoard("runs/exp", {.name = "Loss/train"});
  Mlflow("mlruns/0/abc", {.name = "train_loss"});
  const Json report = RunJson(dir.path());
  ASSERT_THAT(AlertsOf(report), ElementsAre("non_finite@123"));
  EXPECT_EQ(report["alerts"][0]["run"], "runs/exp");
  EXPECT_THAT(report["alerts"][0]["message"].text(), HasSubstr("also logged in 'mlruns/0/abc'"));
  EXPECT_EQ(report["alerts"][0]["series"].size(), 1);
  EXPECT_THAT(RuleOf(report, "non_finite")["why"].text(), HasSubstr("1 alert"));
}

TEST_F(TwoLoggers, BothFail) {
  TensorBoard("runs/exp");
  Mlflow("mlruns/0/abc");
  const Json report = RunJson(dir.path());
  EXPECT_EQ(report["alerts"][0]["also_in"][0], "mlruns/0/abc");
  EXPECT_THAT(report["runs"].Pluck("verdict"), ElementsAre("failed", "failed"));
  EXPECT_THAT(Cli({"run", dir.path()}).out,
              HasSubstr("failed   mlruns/0/abc  200        non_finite at step 123\n"));
}

TEST_F(TwoLoggers, AtDifferentRatesGiveTheEarlierStep) {
  TensorBoard("runs/exp", {.every = 70});
  Mlflow("mlruns/0/abc");
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@123"));
}

TEST_F(TwoLoggers, MayDifferInNameAndInHowTheyCount) {
  TensorBoard("runs/exp", {.name = "lm_loss", .every = 10});
  Mlflow("mlruns/0/abc", {.every = 10, .steps_per_unit = 10});
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@130"));
}

TEST_F(TwoLoggers, InOneFolderAreNoRestartOfOneAnother) {
  TensorBoard(".");
  Mlflow(".", {.every = 10, .steps_per_unit = 10});
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@123"));
  const Json series = Json::Parse(Cli({"inspect", dir.path(), "--format", "json"}).out)["series"];
  EXPECT_THAT(series.Pluck("points"), ::testing::UnorderedElementsAre("201", "21"));
  EXPECT_THAT(series.Pluck("restarts"), ElementsAre("0", "0"));
}

TEST_F(TwoLoggers, LeaveEachExperimentOfOneSeedItsAlert) {
  TensorBoard("runs/a");
  TensorBoard("runs/b");
  Mlflow("mlruns/0/abc");
  Mlflow("mlruns/0/def");
  EXPECT_THAT(Runs(), ElementsAre("runs/a", "runs/b"));
}

TEST_F(TwoLoggers, OfDifferentlyNamedExperimentsAreApart) {
  TensorBoard("a/tb");
  Mlflow("b/mlruns/0/abc");
  EXPECT_EQ(Runs().size(), 2);
  const CliResult named = Cli({"run", dir.path() + "/a", dir.path() + "/b", "--format", "json"});
  EXPECT_EQ(Json::Parse(named.out)["alerts"].size(), 2);
}

TEST_F(TwoLoggers, ThatDifferInTimeValuesOrOnsetAreApart) {
  TensorBoard("runs/exp");
  for (const Log& log : {Log{.start_seconds = 3600}, Log{.scale = 1.1}, Log{.first_nan = 130}}) {
    Mlflow("mlruns/0/abc", log);
    EXPECT_EQ(Runs().size(), 2);
  }
}

TEST_F(TwoLoggers, ThatAConfigNamesAreApart) {
  TensorBoard("tb");
  Mlflow("mlruns/0/abc");
  const std::string config =
      dir.Write("c.yaml", "sources: [{path: tb, run: a}, {path: mlruns, run: b}]");
  EXPECT_THAT(RunJson(config)["alerts"].Pluck("run"), ElementsAre("a", "b"));
}

// Of two runs in different formats, with no times, whose losses are NaN at one step.
size_t AlertsLeft(const std::string& tensorboard, const std::string& other,
                  const std::string& format) {
  std::vector<RunPlan> runs;
  std::vector<Alert> alerts;
  for (const auto& [folder, kind] :
       {std::pair(tensorboard, std::string("tensorboard")), std::pair(other, format)}) {
    runs.push_back({folder, {{FilePlan{.format = kind}}}, "/project/" + folder});
    alerts.push_back({.id = folder, .run = folder, .step = 5, .since_step = 5});
    alerts.back().series.emplace_back().name = "loss";
  }
  FoldRepeatedAlerts(runs, alerts);
  return alerts.size();
}

TEST(RepeatedAlerts, KnowTheLayoutsOfCommonTrainers) {
  EXPECT_EQ(AlertsLeft("tb_logs/net/version_0", "csv_logs/net/version_0", "csv"), 1);
  EXPECT_EQ(AlertsLeft("runs/Dec25_08-46-21_node", "bert", "hf-trainer-state"), 1);
  EXPECT_EQ(AlertsLeft("runs/a", "wandb/offline-run-20250101_120000-x1", "wandb"), 1);
  EXPECT_EQ(AlertsLeft("lightning_logs/version_0", "lightning_logs/version_1", "csv"), 2);
  EXPECT_EQ(AlertsLeft("run_1/tb", "run_2/csv", "csv"), 2);
  EXPECT_EQ(AlertsLeft("tb", "logs", "tensorboard"), 2);
}

}  // namespace
}  // namespace trainrules::testing
