#include <gmock/gmock.h>

#include <cmath>

#include "readers/path_glob.h"
#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::StartsWith;

// A healthy run among everything else that a project holds, with a NaN wherever it is no fault.
class Project : public ::testing::Test {
 protected:
  Project() {
    dir.Write("runs/exp/events.out.tfevents.1", ScalarFile("loss", {2, 1}));
    for (const char* folder : {".git", ".cache/a", ".cache/b", "env/share/demo"}) Faulty(folder);
    for (const char* name : {"train.py", "config.yaml", "data/cat.JPG", "env/pyvenv.cfg"}) {
      dir.Write(name, "step 1 loss nan\n");
    }
    std::string array = ReadFile(ProjectPath("tests/fixtures/checkpoints/values/lone.big.npy"));
    dir.Write("data/X.npy", array.replace(array.size() - 8, 2, "\x7F\xF8"));
  }

  void Faulty(const std::string& folder) const {
    dir.Write(folder + "/events.out.tfevents.1", ScalarFile("loss", {2, NAN}));
  }

  Json Call(const std::string& command, std::vector<std::string> words = {}) const {
    words.insert(words.begin(), {command, "--format", "json", dir.path()});
    return Json::Parse(Cli(words).out);
  }

  std::vector<std::string> FaultyRuns(const std::vector<std::string>& words = {}) const {
    return Call("run", words)["alerts"].Pluck("run");
  }

  // Reasons by path.
  std::map<std::string, std::string> Skipped(const std::vector<std::string>& words = {}) const {
    const Json found = Call("inspect", words);
    std::map<std::string, std::string> skipped;
    for (const Json& file : found["skipped"].items()) {
      skipped[file["path"].text().substr(dir.path().size() + 1)] = file["reason"].text();
    }
    return skipped;
  }

  TempDir dir;
};

TEST_F(Project, OnlyTheRunIsReadAndInspectSaysWhy) {
  const CliResult result = Cli({"run", dir.path()});
  EXPECT_EQ(result.code, 0) << result.out;
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(Call("run")["problems"].size(), 0);
  EXPECT_THAT(
      Skipped(),
      ElementsAre(
          Pair(".cache", HasSubstr("hidden")), Pair(".git", HasSubstr("hidden")),
          Pair("config.yaml", HasSubstr("config")), Pair("data/X.npy", HasSubstr("data set")),
          Pair("data/cat.JPG", HasSubstr("image")), Pair("env/pyvenv.cfg", HasSubstr("config")),
          Pair("env/share", HasSubstr("Python environment")), Pair("train.py", HasSubstr("code"))));
}

TEST_F(Project, LogsBesideAnEnvironmentOrNamedLikeCodeAreRead) {
  Faulty("env/logs");
  Faulty("share");
  dir.Write("host/events.out.tfevents.1.example.sh", ScalarFile("loss", {NAN}));
  dir.Write("mlruns/0/a/metrics/loss.h", "1700000000000 nan 7\n");
  EXPECT_THAT(FaultyRuns(), ElementsAre("env/logs", "host", "mlruns/0/a", "share"));
}

TEST_F(Project, IncludeOverridesEveryKindOfSkip) {
  for (const char* glob : {"X.npy", "*.npy", "data", "data/*.npy"}) {
    EXPECT_THAT(FaultyRuns({"--include", glob}), ElementsAre("data")) << glob;
  }
  EXPECT_THAT(FaultyRuns({"--include", ".cache"}), ElementsAre(".cache/a", ".cache/b"));
  EXPECT_THAT(FaultyRuns({"--include", ".cache/b", "--include", "env/share/demo"}),
              ElementsAre(".cache/b", "env/share/demo"));
  dir.Write("odd/log.py", VersionRecord() + ScalarRecord("loss", 0, NAN));
  EXPECT_THAT(FaultyRuns(), IsEmpty());
  EXPECT_THAT(FaultyRuns({"--include", "log.py"}), ElementsAre("odd"));
}

TEST_F(Project, AnIncludeThatMatchesNothingIsNoted) {
  EXPECT_THAT(Call("run", {"--include", "*.npz", "--include", "data"})["problems"].Pluck("message"),
              ElementsAre(HasSubstr("'*.npz'")));
}

TEST_F(Project, ExcludeWinsAndListsAFolderOnce) {
  Faulty("runs/old/a");
  Faulty("runs/old/b");
  const std::vector<std::string> words = {"--exclude", "old", "--include", "runs/old/a/*"};
  EXPECT_THAT(FaultyRuns(words), IsEmpty());
  EXPECT_THAT(Skipped(words), Contains(Pair(StartsWith("runs/old"), "excluded by 'old'")).Times(1));
  EXPECT_EQ(Cli({"run", dir.path(), "--exclude", "*"}).code, 3);
}

TEST_F(Project, AnExcludedFolderIsNotEntered) {
  Faulty("backup");
  // A walk that met this file under its excluded name would pass over the other.
  std::filesystem::create_hard_link(dir.path() + "/backup/events.out.tfevents.1",
                                    dir.path() + "/runs/events.out.tfevents.1");
  EXPECT_THAT(FaultyRuns({"--exclude", "backup"}), ElementsAre("runs"));
}

TEST_F(Project, ALogInAnotherCompressionIsNoted) {
  dir.Write("old.log.xz", "\3757zXZ");
  dir.Write("data/corpus.zst", "\x28\xB5\x2F\xFD");
  EXPECT_THAT(Call("run")["problems"].Pluck("message"), ElementsAre(HasSubstr("xz -dc")));
  EXPECT_THAT(Skipped()["data/corpus.zst"], HasSubstr("zstd"));
}

TEST_F(Project, FlagsAddToAConfig) {
  Faulty("runs/a");
  Faulty("runs/b");
  const std::string config =
      dir.Write("c.yaml", "sources: [{path: ., include: ['*.npy'], exclude: [runs/a]}]");
  EXPECT_THAT(RunJson(config)["alerts"].Pluck("run"), ElementsAre("data", "runs/b"));
  const Json report = Json::Parse(Cli({"run", config, "--exclude", "b", "--format", "json"}).out);
  EXPECT_THAT(report["alerts"].Pluck("run"), ElementsAre("data"));
}

TEST_F(Project, AFileCanBeNamedAfterItsFolder) {
  const std::vector<std::string> array = {dir.path() + "/data/X.npy"};
  EXPECT_EQ(FaultyRuns(array).size(), 1);
  EXPECT_FALSE(Skipped(array).contains("data/X.npy"));
}

TEST_F(Project, ALargeDataSetIsNotOpenedToItsEndButJobLogsAre) {
  const std::string log = VersionRecord() + ScalarRecord("loss", 0, NAN);
  for (int i = 0; i <= 200; ++i) {
    dir.Write("labels/" + std::to_string(i) + ".txt", i < 200 ? "cat\n" : log);
    dir.Write("jobs/" + std::to_string(i) + ".out", i < 200 ? "Killed\n" : log);
  }
  EXPECT_THAT(FaultyRuns(), ElementsAre("jobs"));
  EXPECT_THAT(Skipped()["labels/200.txt"], HasSubstr("taken for a data set"));
  EXPECT_THAT(FaultyRuns({"--include", "labels"}), ElementsAre("jobs", "labels"));
  dir.Write("labels/other.txt", log);
  EXPECT_THAT(FaultyRuns(), ElementsAre("jobs", "labels"));
}

TEST(StepFlag, ChoosesTheAxis) {
  const std::string file = ProjectPath("tests/fixtures/wandb/run-trainer.wandb");
  const auto first_step = [](const std::vector<std::string>& words) {
    return Json::ParseLines(Cli(words).out).at(0)["step"].text();
  };
  EXPECT_EQ(first_step({"dump", file}), "50");
  EXPECT_EQ(first_step({"dump", file, "--step", "_step"}), "0");
}

TEST(PathGlob, IsANameAtAnyDepthOrAPathFromTheSource) {
  const auto matches = [](const char* glob, const char* path) {
    return PathGlob(glob, "project").Matches(path);
  };
  for (const char* glob :
       {"data", "data/", "./data", "/data", "**/data", "project/data/", "d?t*"}) {
    EXPECT_TRUE(matches(glob, "data")) << glob;
    EXPECT_FALSE(matches(glob, "metadata")) << glob;
  }
  EXPECT_TRUE(matches("data", "a/data"));
  EXPECT_FALSE(matches("./data", "a/data"));
  EXPECT_TRUE(matches("a/**/x.csv", "a/x.csv"));
  EXPECT_TRUE(matches("a/**/x.csv", "a/b/c/x.csv"));
}

}  // namespace
}  // namespace trainrules::testing
