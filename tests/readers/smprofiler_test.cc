#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>

#include "tests/support/harness.h"
#include "tests/support/profiles.h"
#include "tests/support/text_logs.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const std::string kRoot = ProjectPath("tests/fixtures/smprofiler");
const std::string kSystemFile = "system/incremental/2023111422/1700000000.algo-1.json";

std::string FixtureEndingIn(std::string_view ending) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kRoot)) {
    if (entry.path().native().ends_with(ending)) return entry.path();
  }
  throw std::out_of_range("no such fixture");
}

std::string Reading(std::string_view name, std::string_view dimension, double value, int second) {
  return fmt::format(
      R"({{"Type":"{}","Name":"{}","Dimension":"{}","Value":{},"NodeId":"algo-1","Timestamp":{}.5}})"
      "\n",
      name.substr(0, 3), name, dimension, value, 1'700'000'000 + second);
}

// Eight cores at 95% on average, and two GPUs of which the first runs through 1% to 20%.
std::string SystemMetrics(int seconds) {
  std::string lines;
  for (int second = 0; second < seconds; ++second) {
    for (int core = 0; core < 8; ++core) {
      lines += Reading(fmt::format("cpu{}", core), "CPUUtilization", core < 4 ? 90 : 100, second);
    }
    lines += Reading("gpu0", "GPUUtilization", 1 + second % 20, second) +
             Reading("gpu1", "GPUUtilization", 30, second) +
             Reading("gpu0", "GPUMemoryUtilization", 40, second) +
             Reading("cpu0", "I/OWaitPercentage", 1, second) +
             Reading("MemoryUsedPercent", "", 25, second);
  }
  return lines;
}

TEST(SageMakerSystem, FeedsTheRulesOnTheMachine) {
  const TempDir dir;
  dir.Write(kSystemFile, SystemMetrics(300));
  EXPECT_THAT(RunJson(dir.path())["alerts"].Pluck("rule"), Contains("cpu_bottleneck"));
  const Json inventory = Json::Parse(Cli({"inspect", dir.path(), "--format", "json"}).out);
  const std::vector<std::string> collections = inventory["series"].Pluck("collections");
  for (const char* name :
       {"cpu_utilization", "cpu_count", "io_wait", "host_memory_percent", "gpu_memory_percent"}) {
    EXPECT_THAT(collections, Contains(HasSubstr(name)).Times(1)) << name;
  }
  EXPECT_EQ(Dump(dir.path()).size(), 300 * 13);
}

TEST(SageMakerSystem, ProfileGivesPercentilesForEachNode) {
  const TempDir dir;
  dir.Write(kSystemFile, SystemMetrics(100));
  const Json profile = ProfileJson(dir.path());
  EXPECT_EQ(RowNamed(profile["system"], "CPUUtilization")["p50"], "95");
  std::vector<std::string> rows;
  for (const Json& row : profile["system"].items()) {
    if (row["name"] != "GPUUtilization") continue;
    std::string& text = rows.emplace_back();
    for (const char* key : {"device", "count", "min", "p50", "p95", "max"})
      text += row[key].text() + " ";
  }
  EXPECT_THAT(rows, ElementsAre("all 200 1 20 30 30 ", "0 100 1 10 19 20 ", "1 100 30 30 30 30 "));
  const CliResult text = Cli({"profile", dir.path()});
  EXPECT_EQ(text.code, 0);
  EXPECT_THAT(text.out, HasSubstr("System usage"));
  EXPECT_THAT(text.out, Not(HasSubstr("cpu3")));
}

TEST(SageMakerSystem, OnlyABrokenLineBeforeOthersIsDamage) {
  const TempDir dir;
  const std::string path =
      dir.Write(kSystemFile, SystemMetrics(1) + "{\"Ty\n" + SystemMetrics(1) + "{\"Ty\n");
  EXPECT_THAT(RunJson(path)["problems"].Pluck("kind"), ElementsAre("damage", "note"));
  EXPECT_EQ(Dump(path).size(), 26);
  EXPECT_TRUE(ReadsTheSameInAnySplit(path));
}

TEST(Timeline, GivesStepsOperationsAndPhases) {
  const Json profile = ProfileJson(kRoot);
  EXPECT_THAT(profile["sources"].Pluck("run"), ElementsAre(".", ".", "."));
  const Json& steps = profile["steps"];
  EXPECT_THAT(steps.Pluck("worker"), Each("0-algo-1"));
  EXPECT_THAT(steps.Pluck("mode"), ElementsAre("train", "train", "train", "train", "eval"));
  EXPECT_THAT(steps.Pluck("duration_us"), ElementsAre("10000", "10000", "10000", "10000", "5000"));
  EXPECT_EQ(steps[1]["time_us"], "40000");
  EXPECT_EQ(steps[1]["loader_us"], "30000");
  EXPECT_EQ(RowNamed(profile["ops"], "Net")["total_us"], "16000");
  EXPECT_EQ(RowNamed(profile["ops"], "Net")["self_us"], "4000");
  EXPECT_EQ(RowNamed(profile["scopes"], "Forward-SubModuleInternal")["count"], "4");
}

TEST(Timeline, ReadsTheOpenFile) {
  std::string open = ReadFile(FixtureEndingIn("pythontimeline.json"));
  open.resize(open.rfind('}') + 1);
  const TempDir dir;
  const std::string path = dir.Write("framework/0-algo-1_pythontimeline.json.tmp", open + ",\n");
  EXPECT_EQ(ProfileJson(dir.path())["steps"].size(), 5);
  EXPECT_THAT(ProblemsIn(dir.path()), IsEmpty());
  EXPECT_TRUE(ReadsTheSameInAnySplit(path));
}

TEST(Timeline, CountsTheLoadersOfAllRanksAgainstTheCores) {
  const TempDir dir;
  dir.Write(kSystemFile, SystemMetrics(3));
  const std::string timeline = ReadFile(FixtureEndingIn("pythontimeline.json"));
  const auto messages_with_ranks = [&](int ranks) {
    for (int rank = 0; rank < ranks; ++rank) {
      dir.Write(fmt::format("framework/pevents/2023111422/1_{}-algo-1_pythontimeline.json", rank),
                timeline);
    }
    return RunJson(dir.path())["alerts"].Pluck("message");
  };
  EXPECT_THAT(messages_with_ranks(1), Contains(EndsWith("2 on 8 cores, and steps wait for data")));
  EXPECT_THAT(messages_with_ranks(4), Not(Contains(HasSubstr("cores"))));
  EXPECT_THAT(messages_with_ranks(9), Contains(EndsWith("18 on 8 cores, where they compete")));
}

TEST(Timeline, StepsWithoutRecordedKernelsDoNotLookIdle) {
  const TempDir dir;
  const Json profile = ProfileJson(dir.Write("1_0-h_pythontimeline.json", R"([
    {"name": "process_name", "ph": "M", "pid": 2, "args": {"name": "gpu_functions-dev:0"}},
    {"name": "Step:ModeKeys.TRAIN", "pid": 1, "ph": "X", "ts": 0, "dur": 100, "args": {"step_num": "0"}},
    {"name": "Step:ModeKeys.TRAIN", "pid": 1, "ph": "X", "ts": 100, "dur": 100, "args": {"step_num": "1"}},
    {"name": "gemm", "pid": 2, "ph": "X", "ts": 110, "dur": 80}])"));
  EXPECT_THAT(profile["steps"].Pluck("busy_us"), ElementsAre("null", "80"));
}

TEST(Timeline, MatchesHorovodsPairsForEachTensor) {
  const TempDir dir;
  const Json profile = ProfileJson(dir.Write("hvd.json", R"([
    {"name": "process_name", "ph": "M", "pid": 1, "args": {"name": "grad_a"}},
    {"ph": "E", "ts": 1, "pid": 1},
    {"ph": "B", "name": "NEGOTIATE_ALLREDUCE", "ts": 10, "pid": 1},
    {"ph": "B", "name": "NEGOTIATE_ALLREDUCE", "ts": 12, "pid": 2},
    {"ph": "E", "ts": 30, "pid": 1},
    {"ph": "B", "name": "ALLREDUCE", "ts": 30, "pid": 1},
    {"ph": "B", "name": "NCCL_ALLREDUCE", "ts": 35, "pid": 1},
    {"ph": "E", "ts": 75, "pid": 1},
    {"ph": "E", "ts": 80, "pid": 1},)"));
  EXPECT_THAT(profile["ops"].Pluck("name"),
              ElementsAre("ALLREDUCE", "NCCL_ALLREDUCE", "NEGOTIATE_ALLREDUCE"));
  EXPECT_THAT(profile["ops"].Pluck("self_us"), ElementsAre("10", "40", "20"));
  EXPECT_THAT(profile["scopes"].Pluck("name"), ElementsAre("grad_a"));
}

TEST(PythonStats, CProfileAgreesWithPstats) {
  double calls = 0;
  double total_us = 0;
  std::istringstream(ReadFile(kRoot + ".txt")) >> calls >> total_us;
  const TempDir dir;
  const Json profile =
      ProfileJson(dir.Write("any.prof", ReadFile(FixtureEndingIn("python_stats"))));
  EXPECT_EQ(RowNamed(profile["python"], "train.py(48): train_step")["count"].number(), calls);
  EXPECT_DOUBLE_EQ(RowNamed(profile["python"], "train.py(48): train_step")["total_us"].number(),
                   total_us);
  EXPECT_THAT(Cli({"profile", dir.path()}).out, HasSubstr("<built-in method time.sleep>"));
}

TEST(PythonStats, PyinstrumentCountsARecursiveFunctionOnce) {
  const std::string path = FixtureEndingIn("python_stats.json");
  const Json profile = ProfileJson(path);
  const double asleep = RowNamed(profile["python"], "sleep")["self_us"].number();
  EXPECT_GE(asleep, 50'000);
  EXPECT_NEAR(RowNamed(profile["python"], "train.py(48): train_step")["total_us"].number(), asleep,
              asleep / 2);
  EXPECT_NEAR(RowNamed(profile["python"], "train.py(44): load_batch")["self_us"].number(), 0,
              asleep / 2);
  EXPECT_TRUE(ReadsTheSameInAnySplit(path));
}

TEST(PythonStats, BadFilesAreRefusedWithTheCause) {
  const TempDir dir;
  const auto problems = [&](const char* name, const std::string& bytes) {
    return ProblemsIn(dir.Write(name, bytes));
  };
  const std::string stats = ReadFile(FixtureEndingIn("python_stats"));
  EXPECT_THAT(problems("python_stats", stats.substr(0, stats.size() - 1)),
              ElementsAre(HasSubstr("cut off")));
  EXPECT_THAT(problems("python_stats", "r\x07\x07\x07\x07"),
              ElementsAre(HasSubstr("leads nowhere")));
  EXPECT_THAT(problems("python_stats", std::string(100'000, '{')),
              ElementsAre(HasSubstr("too deeply")));
  EXPECT_THAT(problems("python_stats", "{NN0"), ElementsAre(HasSubstr("not a function's")));

  std::string deep = R"({"root_frame": )";
  for (int i = 0; i < 100'000; ++i) deep += R"({"children": [)";
  EXPECT_THAT(problems("python_stats.json", deep), ElementsAre(HasSubstr("1,000 frames")));
  EXPECT_THAT(problems("python_stats.json", deep.substr(0, 50)), ElementsAre(HasSubstr("cut off")));
  EXPECT_THAT(problems("python_stats.json", R"({"root_frame": null})"), IsEmpty());
}

}  // namespace
}  // namespace trainrules::testing
