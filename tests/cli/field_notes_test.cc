// Situations that users of training monitors report, played through files. Those that belong to
// one reader, to the clock or to following are tested with that part.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <functional>

#include "tests/support/events.h"
#include "tests/support/watch_rig.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

double Falling(int step) { return 1 + 3 * std::exp(-step / 100.0) + 0.02 * std::sin(step * 1.7); }

std::string Lines(int from, int to, const std::function<std::string(int)>& line) {
  std::string text;
  for (int step = from; step < to; ++step) text += line(step) + "\n";
  return text;
}

Json Judge(const std::string& name, const std::string& text) {
  const TempDir dir;
  return RunJson(dir.Write(name, text));
}

TEST(FieldNotes, ANewerEventFileDoesNotRetireAnOlderOne) {
  WatchRig rig;
  rig.Write("events.out.tfevents.1", ScalarFile("loss", {3, 2}));
  rig.Start();
  rig.Settle();
  rig.Write("events.out.tfevents.2", ScalarFile("val_loss", {3, 2}));
  rig.Settle();
  rig.Append("events.out.tfevents.1", ScalarRecord("loss", 2, NAN));
  rig.Settle();
  EXPECT_THAT(rig.Fired(), ElementsAre("non_finite@2"));
}

TEST(FieldNotes, AResumedTableBringsANewHeader) {
  const Json report =
      Judge("metrics.csv", "step,loss\n0,3\n1,2\nstep,lr,loss\n2,0.1,2\n3,0.1,nan\n");
  EXPECT_THAT(AlertsOf(report), ElementsAre("non_finite@3"));
  EXPECT_EQ(report["alerts"][0]["series"][0]["name"], "loss");
}

TEST(FieldNotes, TheJumpAtARestartIsNoSpike) {
  const auto row = [](int step) { return fmt::format("{},{}", step, Falling(step)); };
  const Json report =
      Judge("metrics.csv", "step,loss\n" + Lines(0, 900, row) + Lines(50, 900, row));
  EXPECT_THAT(AlertsOf(report), IsEmpty());
  EXPECT_EQ(RuleOf(report, "loss_spike")["status"], "passed");
}

TEST(FieldNotes, ANanThatTheTrainerFiltersOutOfTheLossIsFoundByOtherSigns) {
  const auto log = [](const std::string& late_loss, const std::string& late_rest) {
    return Lines(1, 60, [&](int step) {
      const std::string loss =
          step < 40 || late_loss.empty() ? fmt::format("{}", Falling(10 * step)) : late_loss;
      return fmt::format(R"({{"step": {}, "loss": {}, {}}})", 10 * step, loss,
                         step < 40 ? R"("grad_norm": 1.5, "eval_loss": 2)" : late_rest);
    });
  };
  const auto rules = [](const std::string& text) {
    return Judge("log.jsonl", text)["alerts"].Pluck("rule");
  };
  EXPECT_THAT(rules(log("", R"("grad_norm": NaN)")), Contains("non_finite"));
  EXPECT_THAT(rules(log("", R"("eval_loss": NaN)")), Contains("non_finite"));
  EXPECT_THAT(rules(log("0.0", R"("grad_norm": 1.5)")), Contains("loss_zero"));
}

TEST(FieldNotes, AFrameworksOwnCountOfNansProvesNothing) {
  const Json report = Judge(
      "train.log", Lines(1, 30, [](int step) {
        return fmt::format(
            " iteration {}/ 1000 | learning rate: 1.0E-04 |{} loss scale: 1.0 | grad norm: {} |"
            " number of nan iterations: 0 |",
            step, step < 20 ? " lm loss: 4.2E+00 |" : "", step < 20 ? "1.5" : "nan");
      }));
  EXPECT_THAT(AlertsOf(report), Contains("non_finite@20"));
}

TEST(FieldNotes, ANanLossAlertsBesideGoodScoresAndANanScoreDoesNot) {
  const std::string header = "epoch,train/box_loss,metrics/mAP50,metrics/recall\n0,2,0.3,0.2\n";
  EXPECT_THAT(AlertsOf(Judge("results.csv", header + "1,nan,0.4,0.3\n")),
              ElementsAre("non_finite@1"));
  EXPECT_THAT(AlertsOf(Judge("results.csv", header + "1,1.5,0.4,nan\n")), IsEmpty());
}

TEST(FieldNotes, TooFewPointsAreSaidToBeTooFew) {
  const Json report = Judge("metrics.csv", "step,loss\n0,3\n500,3\n1000,3\n");
  EXPECT_EQ(RuleOf(report, "loss_not_decreasing")["status"], "no_data");
  EXPECT_THAT(RuleOf(report, "loss_not_decreasing")["why"].text(), HasSubstr("3 points"));
}

TEST(FieldNotes, AnImpossibleUtilizationIsDroppedAndCounted) {
  const std::string line = R"(DCGM_FI_DEV_GPU_UTIL{gpu="0",UUID="GPU-1"} )";
  const Json report = Judge("dcgm.txt", line + "90\n" + line + "4294967295\n" + line + "91\n");
  EXPECT_EQ(report["runs"][0]["samples"], "2");
  EXPECT_THAT(report["problems"].Pluck("message"), ElementsAre(StartsWith("line 2: 4294967295")));
}

}  // namespace
}  // namespace trainrules::testing
