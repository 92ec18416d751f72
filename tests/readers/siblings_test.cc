#include <gmock/gmock.h>

#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;

std::string LogNamed(const std::string& name) {
  if (name.ends_with(".csv")) return "step,loss\n1,2.5\n2,1.5\n";
  if (name.ends_with(".jsonl")) return "{\"step\": 1, \"loss\": 2.5}\n{\"step\": 2, \"loss\": 1}\n";
  if (name.ends_with(".json")) return R"({"log_history": [{"step": 1, "loss": 2.5}]})";
  return "step 1 loss 2.5\nstep 2 loss 1.5\n";
}

Json Inspect(const std::string& target) {
  return Json::Parse(Cli({"inspect", target, "--format", "json"}).out);
}

// Of a folder with these logs.
Json InspectLogs(const std::vector<std::string>& names) {
  const TempDir dir;
  for (const std::string& name : names) dir.Write(name, LogNamed(name));
  Json found = Inspect(dir.path());
  EXPECT_EQ(found["sources"].size(), names.size());
  return found;
}

std::vector<std::string> RunsOf(const std::vector<std::string>& names) {
  return InspectLogs(names)["runs"].Pluck("name");
}

TEST(Siblings, ExperimentsInOneFolderAreRunsOfTheirOwn) {
  EXPECT_THAT(RunsOf({"slurm-1.out", "slurm-1.err", "slurm-2.out"}),
              ElementsAre("slurm-1", "slurm-2"));
  EXPECT_THAT(RunsOf({"sweep/lr0.1.csv", "sweep/lr0.2.csv", "sweep/train_lr0.1.log"}),
              ElementsAre("sweep/lr0.1", "sweep/lr0.2"));
  EXPECT_THAT(RunsOf({"a_train.jsonl", "a_val.jsonl", "b_train.jsonl"}), ElementsAre("a", "b"));
  EXPECT_THAT(RunsOf({"a.json", "b.json"}), ElementsAre("a", "b"));
  EXPECT_THAT(RunsOf({"job.o11", "job.e11", "job.o12"}), ElementsAre("job.11", "job.12"));
  EXPECT_THAT(RunsOf({"train.log", "train_old.log"}), ElementsAre(".", "old"));
  EXPECT_THAT(RunsOf({"a_rank0.log", "a_rank1.log", "b_rank0.log"}), ElementsAre("a", "b"));
  EXPECT_THAT(RunsOf({"lora_rank8.log", "lora_rank16.log"}),
              ElementsAre("lora_rank8", "lora_rank16"));
}

TEST(Siblings, PartsOfOneJobStayOneRun) {
  for (const auto& names :
       std::vector<std::vector<std::string>>{{"train.csv", "val.csv"},
                                             {"slurm-7.out", "slurm-7.err"},
                                             {"stdout.txt", "stderr.txt"},
                                             {"train.log", "train.log.1"},
                                             {"slurm-7.out", "metrics.csv"},
                                             {"log.txt", "log.txt.rank1"},
                                             {"rank_0/pid71.log", "rank_1/pid72.log"}}) {
    EXPECT_THAT(RunsOf(names), ElementsAre(".")) << names.back();
  }
}

TEST(Siblings, LogsOfRanksAreWorkers) {
  for (const auto& names :
       std::vector<std::vector<std::string>>{{"rank0.log", "rank1.log"},
                                             {"train-rank-00.csv", "train-rank-01.csv"},
                                             {"rank0_pid71.log", "rank1_pid72.log"},
                                             {"4711_0_log.out", "4711_1_log.out"}}) {
    const Json found = InspectLogs(names);
    EXPECT_THAT(found["runs"].Pluck("name"), ElementsAre(".")) << names.back();
    EXPECT_THAT(found["series"].Pluck("worker"), ElementsAre("rank_0", "rank_1")) << names.back();
  }
}

TEST(Siblings, ANameTellsEvaluationOnlyBesideTraining) {
  EXPECT_THAT(InspectLogs({"a_train.log", "a_val.log"})["series"].Pluck("mode"),
              ElementsAre("null", "eval"));
  EXPECT_THAT(InspectLogs({"test.log"})["series"].Pluck("mode"), ElementsAre("null"));
}

TEST(Siblings, TablesOfDifferentMeasuresAreOneRun) {
  const TempDir dir;
  dir.Write("loss.csv", "step,epoch,loss\n1,0,2\n");
  dir.Write("accuracy.csv", "step,epoch,accuracy\n1,0,0.5\n");
  EXPECT_THAT(Inspect(dir.path())["runs"].Pluck("name"), ElementsAre("."));
}

TEST(Siblings, AFaultIsOfItsOwnExperimentUnlessAConfigJoinsThem) {
  const TempDir dir;
  dir.Write("slurm-1.out", "step 1 loss 2.5\nstep 2 loss 1.5\n");
  dir.Write("slurm-2.out", "step 3 loss nan\n");
  const Json report = RunJson(dir.path());
  ASSERT_THAT(report["alerts"].Pluck("run"), ElementsAre("slurm-2"));
  EXPECT_EQ(report["alerts"][0]["context"]["last_good_step"], "null");

  const Json joined = RunJson(dir.Write("c.yaml", "sources: [{path: ., run: resumed}]"));
  ASSERT_THAT(joined["alerts"].Pluck("run"), ElementsAre("resumed"));
  EXPECT_EQ(joined["alerts"][0]["context"]["last_good_step"], "2");
}

}  // namespace
}  // namespace trainrules::testing
