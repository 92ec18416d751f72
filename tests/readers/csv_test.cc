#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/harness.h"
#include "tests/support/tables.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::UnorderedElementsAre;

class Csv : public ::testing::Test {
 protected:
  // The folder is returned, so that the file must be recognised without being named.
  std::string Log(std::string_view text, std::string_view name = "metrics.csv") {
    const std::string folder = fmt::format("log{}", ++logs_);
    dir.Write(fmt::format("{}/{}", folder, name), text);
    return dir.path() + "/" + folder;
  }

  TempDir dir;

 private:
  int logs_ = 0;
};

TEST_F(Csv, LightningLeavesCellsEmpty) {
  const std::string log = Log("epoch,step,train_loss,val_loss\n0,49,0.5,\n0,49,,0.75\n1,99,nan,\n");
  EXPECT_THAT(PointsOf(log, "train_loss"), ElementsAre("train_loss@49=0.5", "train_loss@99=nan"));
  EXPECT_THAT(PointsOf(log, "val_loss"), ElementsAre("val_loss@49=0.75"));
  EXPECT_THAT(AlertsOf(RunJson(log)), ElementsAre("non_finite@99"));
}

TEST_F(Csv, NumbersPastTheRangeOfADoubleAreInfiniteOrZero) {
  EXPECT_THAT(PointsOf(Log("step,loss\n1,1e999\n2,-1e999\n3,1e-999\n4,array(0.5)\n")),
              ElementsAre("loss@1=inf", "loss@2=-inf", "loss@3=0", "loss@4=0.5"));
}

TEST_F(Csv, KerasHasOnlyEpochsAndWritesNa) {
  const std::string log = Log("epoch,loss,val_loss\r\n0,2,NA\r\n1,1,1.5\r\n", "training.log");
  EXPECT_THAT(PointsOf(log), ElementsAre("loss@0=2", "loss@1=1", "val_loss@1=1.5"));
  EXPECT_THAT(ProblemsOf(log), IsEmpty());
}

TEST_F(Csv, UltralyticsPadsCellsAndCountsTimeUp) {
  const std::string log =
      Log("   epoch,    time,  train/box_loss,  metrics/mAP50(B),  lr/pg0\n"
          "       1,    12.5,            1.25,             0.125,   0.001\n");
  EXPECT_THAT(PointsOf(log, "metrics/mAP50(B)"), ElementsAre("metrics/mAP50(B)@1=0.125"));
  EXPECT_THAT(SeriesOf(log),
              UnorderedElementsAre("time: counters", "train/box_loss train: losses",
                                   "metrics/mAP50(B): metrics", "lr/pg0: learning_rate"));
}

TEST_F(Csv, StableBaselinesHasItsStepInTheMiddle) {
  const std::string log =
      Log("time/iterations,rollout/ep_rew_mean,time/total_timesteps,time/time_elapsed\n"
          "1,-20.5,2048,3\n");
  EXPECT_THAT(PointsOf(log), Contains("rollout/ep_rew_mean@2048=-20.5"));
  EXPECT_THAT(SeriesOf(log), Contains("time/time_elapsed: counters"));
}

TEST_F(Csv, RayTuneMixesInTextAndTimes) {
  const std::string log =
      Log("loss,timestamp,checkpoint_dir_name,done,training_iteration,trial_id,date,"
          "time_this_iter_s,time_total_s,pid,hostname,node_ip,time_since_restore,"
          "iterations_since_restore\n"
          "0.5,1700000000,,False,1,5d8a1_00000,2023-11-14_22-13-20,2.5,2.5,77,box,10.0.0.1,2.5,1\n",
          "progress.csv");
  EXPECT_THAT(SeriesOf(log),
              UnorderedElementsAre("loss [trial_id=5d8a1_00000]: total_loss losses",
                                   "time_this_iter_s [trial_id=5d8a1_00000]: step_time",
                                   "time_total_s [trial_id=5d8a1_00000]: counters",
                                   "time_since_restore [trial_id=5d8a1_00000]: counters",
                                   "iterations_since_restore [trial_id=5d8a1_00000]: counters"));
  EXPECT_EQ(Dump(log, "loss").at(0)["time"].number(), 1.7e9);
  EXPECT_THAT(ProblemsOf(log), IsEmpty());
}

TEST_F(Csv, RayTunesTwoFilesRaiseOneAlert) {
  const std::string log = Log("loss,training_iteration\n2,1\nnan,2\nnan,3\n", "progress.csv");
  dir.Write(log + "/result.json", R"({"loss": 2, "training_iteration": 1}
{"loss": NaN, "training_iteration": 2}
{"loss": NaN, "training_iteration": 3}
)");
  const Json report = RunJson(log);
  EXPECT_THAT(report["sources"].Pluck("format"), ElementsAre("csv", "jsonl"));
  EXPECT_THAT(AlertsOf(report), ElementsAre("non_finite@2"));
}

TEST_F(Csv, LongFormNamesItsSeriesInAColumn) {
  EXPECT_THAT(PointsOf(Log("step\tname\tvalue\n1\tloss\t2\n1\tlr\t0.5\n2\tloss\t1\n")),
              ElementsAre("loss@1=2", "lr@1=0.5", "loss@2=1"));
}

TEST_F(Csv, TensorBoardsExportHasItsTagInTheFileName) {
  const std::string log =
      Log("Wall time,Step,Value\n1700000000.5,3,0.25\n", "run-validation-tag-epoch_loss.csv");
  EXPECT_THAT(SeriesOf(log), ElementsAre("epoch_loss [run=validation] eval: total_loss losses"));
}

TEST_F(Csv, ColumnsTellModesWorkersAndExperimentsApart) {
  EXPECT_THAT(SeriesOf(Log("step,split,rank,loss\n1,train,0,2\n1,val,0,3\n1,test,1,4\n")),
              UnorderedElementsAre("loss rank_0 train: total_loss losses",
                                   "loss rank_0 eval: total_loss losses",
                                   "loss [test] rank_1 eval: total_loss losses"));
  // A run's name says nothing of what its columns mean.
  EXPECT_THAT(SeriesOf(Log("run,step,loss\nbest,1,2\ntest lr,1,3\n")),
              UnorderedElementsAre("loss [run=best]: total_loss losses",
                                   "loss [run=test lr]: total_loss losses"));
}

TEST_F(Csv, ARuntimeColumnDoesNotMakeSummariesOfAllRows) {
  EXPECT_THAT(AlertsOf(RunJson(Log("epoch,loss,train_runtime\n1,2,30\n2,nan,60\n"))),
              ElementsAre("non_finite@2"));
}

TEST_F(Csv, StepsThatStartAgainWithEachEpochAreCountedOn) {
  const std::string log = Log("epoch,step,loss\n0,0,3\n0,1,2\n1,0,2\n1,1,nan\n");
  EXPECT_THAT(AlertsOf(RunJson(log)), ElementsAre("non_finite@3"));
  EXPECT_THAT(ProblemsOf(log), ElementsAre(HasSubstr("starts again with each epoch")));
}

TEST_F(Csv, ReadsTimesInTheUsualSpellings) {
  for (const char* time : {"1700000040", "1700000040000", "2023-11-14T22:14:00Z",
                           "2023-11-14 23:14:00+01:00", "2023/11/14 22:14 UTC"}) {
    const auto lines = Dump(Log(fmt::format("timestamp,step,loss\n{},1,2\n", time)));
    ASSERT_EQ(lines.size(), 1) << time;
    EXPECT_EQ(lines[0]["time"].number(), 1'700'000'040) << time;
  }
  EXPECT_THAT(ProblemsOf(Log("date,step,loss\n01/02/2024 10:00,1,2\n")),
              ElementsAre(HasSubstr("'01/02/2024 10:00' in date")));
}

TEST_F(Csv, TheStepColumnCanBeSet) {
  dir.Write("data/log.csv", "step,Tokens,objective\n1,512,2\n");
  const std::string config = dir.Write("a.yaml", "sources: [{path: data, step: tokens}]");
  EXPECT_THAT(PointsOf(config), ElementsAre("step@512=1", "objective@512=2"));
  const std::string typo = dir.Write("b.yaml", "sources: [{path: data/log.csv, step: Tokns}]");
  EXPECT_THAT(ProblemsOf(typo), ElementsAre(HasSubstr("did you mean 'Tokens'")));
}

TEST_F(Csv, DataSetsCountOnlyWhenNamed) {
  for (const char* text : {"age,income\n31,nan\n", "step,amount\n1,nan\n", "id,loss\n1,nan\n",
                           "lr,epochs,val_loss\n0.1,10,nan\n0.01,10,2\n0.1,20,1\n"}) {
    const std::string folder = Log(text, "table.csv");
    EXPECT_THAT(PointsOf(folder), IsEmpty()) << text;
    EXPECT_THAT(Cli({"inspect", folder}).err, HasSubstr("name it to read it")) << text;
    EXPECT_THAT(PointsOf(folder + "/table.csv"), Contains(HasSubstr("=nan"))) << text;
  }
  EXPECT_THAT(PointsOf(Log("epochs,loss\n1,5\n2,4\n3,3\n4,2\n5,1\n")), Contains("loss@5=1"));
}

TEST_F(Csv, SaysWhenALossIsLeftOutForLackOfSteps) {
  const std::string log = Log("step,loss\n1,2\n");
  dir.Write("log1/history.csv", "loss,val_loss\nnan,nan\n");
  EXPECT_THAT(ProblemsOf(log), ElementsAre(HasSubstr("has a loss but no step column")));
}

TEST_F(Csv, FilesAsPeopleSaveThemGiveTheCleanResult) {
  const std::string clean = "step,loss\n1,2.5\n2000,0.125\n";
  for (const std::string& text : std::vector<std::string>{
           clean, "\xEF\xBB\xBF" + clean, AsUtf16("step\tloss\r\n1\t2.5\r\n2000\t0.125\r\n"),
           "step,loss\r1,2.5\r2000,0.125", "step;loss\n1;2,5\n2000;0,125\n",
           "sep=;\nstep;loss\n1;2,5\n2.000;1,25E-01\n", "step|loss\n1|2.5\n2000|0.125\n",
           "\"step\",\"loss\"\n\"1\",\"2.5\"\n\"2,000\",\"0.125\"\n",
           "step,loss\n1,\"2,5\"\n2000,\"0,125\"\n",
           " STEP , loss \n 1 , 2.5 \n 2000.0 , +0.125 \n",
           "\nstep,loss,,\n,,,\n1,2.5,,\n\n2000,0.125\n\n", "Loss by step, second try\n\n" + clean,
           "# step,loss\n1,2.5\n# resumed\n2000,0.125\n",
           "step,loss\n1,2.5\nstep,loss\n2000,0.125\n", "step,loss\n1,2.5\nloss,step\n0.125,2000\n",
           "step,note,loss\n1,\"a, \"\"b\"\"\nc\",2.5\n2000,,0.125\n",
           "step,loss\n1,tensor(2.5)\n2000,\"tensor(0.125, device='cuda:0')\"\n"}) {
    const std::string log = Log(text);
    EXPECT_THAT(PointsOf(log), ElementsAre("loss@1=2.5", "loss@2000=0.125")) << text;
    EXPECT_THAT(ProblemsOf(log), IsEmpty()) << text;
  }
}

TEST_F(Csv, ReadsNegativeNumbersAsSpreadsheetsShowThem) {
  EXPECT_THAT(PointsOf(Log("step,loss\n1,(2.5)\n2,2.5-\n3,\u22122.5\n")),
              ElementsAre("loss@1=-2.5", "loss@2=-2.5", "loss@3=-2.5"));
}

TEST_F(Csv, ARowOfTotalsIsNoPoint) {
  const std::string log = Log("lr,step,loss\n0.5,1,2\n0.5,2,1\nTotal,3,3\n");
  EXPECT_THAT(PointsOf(log, "loss"), ElementsAre("loss@1=2", "loss@2=1"));
  EXPECT_THAT(ProblemsOf(log), ElementsAre(HasSubstr("'Total' marks a row about the others")));
  EXPECT_THAT(PointsOf(Log("name,step,value\nloss,1,2\ntotal,1,3\n")), Contains("total@1=3"));
}

TEST_F(Csv, SaysWhenAScoreNeverHoldsANumber) {
  EXPECT_THAT(ProblemsOf(Log("step,loss,acc,lr_schedule\n1,2,0.9 +- 0.1,cosine2\n")),
              ElementsAre(HasSubstr("acc was not read: it holds '0.9 +- 0.1'")));
}

TEST_F(Csv, LeavesOtherTextWithSeparatorsToOtherFormats) {
  for (const char* text : {"| epoch | loss |\n|---|---|\n| 1 | 2 |\n| 2 | 1 |\n",
                           "INFO, epoch, 1, loss, 0.5\nINFO, epoch, 2, loss, 0.4\n",
                           "step, loss = train(1, 2)\nprint(step)\nprint(loss)\n"}) {
    const std::string log = Log(text, "notes.txt");
    dir.Write(log + "/real.csv", "step,loss\n1,2\n");
    EXPECT_THAT(RunJson(log)["sources"].Pluck("format"), Contains("csv").Times(1)) << text;
  }
}

TEST_F(Csv, NamesWhatItCannotRead) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"step;loss\n1;2\n2;1,234\n", "line 3: '1,234' in loss was skipped: its mark may stand for"},
      {"step,loss\n1,2\n2,1,5\n", "line 3 was skipped: it has 3 cells and the header has 2"},
      {"step,loss\n1,2\n2,#DIV/0!\n", "line 3: '#DIV/0!' in loss is not a number"},
      {"step,loss\n1,2\n2.5,1\n", "line 3 was skipped: '2.5' in step is not a whole number"},
      {"step,loss\n1,2\n2,\"1\n", "line 3 opens a quote that is not closed"},
      {"0,3\nstep,loss\n1,2\n", "line 1 was skipped: no header comes before it"}};
  for (const auto& [text, message] : cases) {
    const std::string log = Log(text);
    EXPECT_THAT(PointsOf(log), ElementsAre("loss@1=2")) << text;
    EXPECT_THAT(ProblemsOf(log), ElementsAre(HasSubstr(message)));
    EXPECT_THAT(AlertsOf(RunJson(log)), ElementsAre(HasSubstr("damaged_input"))) << text;
  }
  EXPECT_THAT(Cli({"run", Log("1,2.5\n2,1.5\n") + "/metrics.csv"}).err, HasSubstr("no header"));
}

TEST_F(Csv, AnUnfinishedLastLineIsOnlyANote) {
  for (const char* rest : {"2", "2,1.", "2,1.5e-", "2,\"1"}) {
    const std::string log = Log(fmt::format("step,loss\n1,2.5e-05\n{}", rest));
    EXPECT_THAT(PointsOf(log), ElementsAre("loss@1=2.5e-05")) << rest;
    EXPECT_THAT(ProblemsOf(log), ElementsAre(HasSubstr("the last line"))) << rest;
    EXPECT_THAT(AlertsOf(RunJson(log)), IsEmpty()) << rest;
  }
}

TEST_F(Csv, ReadsWideTablesUpToTheLimit) {
  const auto table = [](int columns) {
    std::string header = "step,loss";
    std::string row = "\n1,2";
    for (int i = 2; i < columns; ++i) {
      header += fmt::format(",probe{}", i);
      row += ",3";
    }
    return header + row + "\n";
  };
  EXPECT_THAT(PointsOf(Log(table(3000))), IsSupersetOf({"loss@1=2", "probe2999@1=3"}));
  EXPECT_THAT(ProblemsOf(Log(table(100'001))), ElementsAre(HasSubstr("over 100,000 columns")));
}

}  // namespace
}  // namespace trainrules::testing
