#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/events.h"
#include "tests/support/expected.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Trial(const std::string& name) { return ProjectPath("tests/fixtures/smdebug/" + name); }

std::vector<Json> Query(const std::string& trial, const std::string& expression,
                        const std::string& name) {
  return Json::ParseLines(
      Cli({"query", trial, expression, "--name", name, "--format", "jsonl"}).out);
}

class MadeTrial : public ::testing::Test {
 protected:
  MadeTrial() { dir.Write(kSmdebugCollectionsPath, SmdebugCollections()); }

  void WriteStep(int64_t step, const std::string& events,
                 const std::string& worker = "worker_0") const {
    dir.Write(SmdebugEventPath(step, worker), events);
    dir.Write(SmdebugIndexPath(step, worker), SmdebugIndex(step, events.size()));
  }
  static std::string One(const std::string& name, int64_t step, float value) {
    return SmdebugRecord(name, step, std::vector{value});
  }

  TempDir dir;
};

TEST(RealTrials, GiveValuesModesWorkersAndCollections) {
  EXPECT_THAT(DifferencesFromNumpy("smdebug/full"), IsEmpty());
  const Json last = Dump(Trial("full"), "Sequential_fc1.weight").back();
  EXPECT_EQ(last["step"], "2");
  EXPECT_EQ(last["mode"], "eval");
  EXPECT_EQ(last["mode_step"], "0");
  EXPECT_EQ(last["worker"], "worker_0");
  EXPECT_EQ(last["shape"], "[4,5]");
  // smdebug saves no gradients while it evaluates.
  const Json gradient = Dump(Trial("full"), "gradient/Sequential_fc1.weight").back();
  EXPECT_EQ(gradient["step"], "1");
  EXPECT_EQ(gradient["collections"], R"(["gradients"])");
}

TEST(RealTrials, RulesSeeReductionsAsStatisticsOfTheirBaseTensor) {
  EXPECT_EQ(Dump(Trial("reduced"), "smdebug/reductions/l2/Sequential_fc1.weight").size(), 3);
  // Both trials hold the same training. PyTorch saves the sample deviation, and rules get the
  // population's.
  for (const char* statistic : {"mean", "std", "l2", "rms", "count"}) {
    const std::vector<Json> full = Query(Trial("full"), statistic, "Sequential_fc1.weight");
    const std::vector<Json> reduced = Query(Trial("reduced"), statistic, "Sequential_fc1.weight");
    ASSERT_EQ(reduced.size(), 3) << statistic;
    EXPECT_NEAR(reduced[1]["value"].number(), full.at(1)["value"].number(), 1e-6) << statistic;
  }
  EXPECT_THAT(Query(Trial("reduced"), "nan_count", "Sequential_fc1.weight"), IsEmpty());
}

TEST(RealTrials, ADivergenceIsFoundAndXgboostsLeavesAreNot) {
  const Json diverged = RunJson(Trial("diverged"));
  ASSERT_THAT(diverged["alerts"].Pluck("rule"), ElementsAre("non_finite"));
  EXPECT_THAT(diverged["alerts"][0]["series"].Pluck("name"),
              ::testing::Contains("Sequential_fc1.weight"));
  ASSERT_NE(Dump(Trial("xgboost"), "trees/Split").at(0)["nan_count"], "0");
  EXPECT_EQ(RunJson(Trial("xgboost"))["verdict"], "passed");
}

TEST_F(MadeTrial, OverflowOfAProductOrSumIsNoFaultOfTheTensor) {
  WriteStep(0, One("smdebug/reductions/prod/a.weight", 0, INFINITY) +
                   One("smdebug/reductions/std/a.weight", 0, NAN) +
                   One("smdebug/reductions/l1/b.weight", 0, INFINITY) +
                   One("smdebug/reductions/abs_max/b.weight", 0, 6e4));
  EXPECT_EQ(RunJson(dir.path())["verdict"], "passed");
  WriteStep(1, One("smdebug/reductions/mean/a.weight", 1, NAN));
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@1"));
}

TEST_F(MadeTrial, ANanIsNotHiddenByALaterValueOfTheSameStep) {
  WriteStep(4, One("scalar/loss", 4, NAN) + One("scalar/loss", 4, 1));
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@4"));
}

TEST_F(MadeTrial, StepsAreInOrderAndTheAlertNamesTheWorker) {
  for (const int64_t step : {999, 1000, 10'000}) {
    WriteStep(step, One("MSELoss_output_0", step, 1));
    WriteStep(step, One("MSELoss_output_0", step, step < 1000 ? 1 : NAN), "worker_1");
  }
  const Json report = RunJson(dir.path());
  ASSERT_THAT(AlertsOf(report), ElementsAre("non_finite@1000"));
  EXPECT_THAT(report["alerts"][0]["series"].Pluck("worker"), ElementsAre("worker_1"));
  EXPECT_THAT(report["sources"].Pluck("path"), ElementsAre(dir.path()));
}

TEST_F(MadeTrial, AnUnfinishedStepIsANoteAndCopiesAreSkipped) {
  WriteStep(0, One("MSELoss_output_0", 0, 1));
  dir.Write(SmdebugEventPath(1) + ".tmp", One("MSELoss_output_0", 1, 1));
  dir.Write("tensorboard/TRAIN/000000000000_1_host.tfevents", ScalarFile("losses/x", {1}));
  const Json report = RunJson(dir.path());
  EXPECT_EQ(report["verdict"], "passed");
  EXPECT_EQ(report["runs"][0]["samples"], "1");
  EXPECT_THAT(report["problems"].Pluck("message"), ElementsAre(HasSubstr("step 1 of worker_0")));
}

TEST_F(MadeTrial, LostFilesAreDamageAndTheRestIsRead) {
  WriteStep(0, One("MSELoss_output_0", 0, 1));
  dir.Write(SmdebugIndexPath(1), SmdebugIndex(1, 90));
  WriteStep(2, One("MSELoss_output_0", 2, 1));
  dir.Write(SmdebugIndexPath(2), SmdebugIndex(2, 9000));
  WriteStep(3, One("MSELoss_output_0", 3, NAN));
  dir.Write(SmdebugIndexPath(3), "{\"meta\":");
  const Json report = RunJson(dir.path());
  EXPECT_THAT(AlertsOf(report), ElementsAre("non_finite@3", "damaged_input@1"));
  EXPECT_THAT(
      report["problems"].Pluck("message"),
      ElementsAre(HasSubstr("missing"), HasSubstr("ends early"), HasSubstr("not the JSON")));
}

}  // namespace
}  // namespace trainrules::testing
