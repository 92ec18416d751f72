#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cmath>

#include "readers/io/storage.h"
#include "readers/series_table.h"
#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Discovery : public ::testing::Test {
 protected:
  void Log(const std::string& folder, const std::vector<double>& losses = {2, 1}) const {
    dir.Write(folder + "/events.out.tfevents.1.host", ScalarFile("loss", losses));
  }
  static Json Inspect(std::vector<std::string> words) {
    words.insert(words.begin(), {"inspect", "--format", "json"});
    return Json::Parse(Cli(words).out);
  }

  TempDir dir;
};

TEST_F(Discovery, ModeAndWorkerFoldersAreOneRunAndSiblingsAreApart) {
  for (const char* folder : {"a/train", "a/validation", "a/test", "b/node1/rank_10/train",
                             "b/node1/rank_2/train", "version_0", "version_1"}) {
    Log(folder);
  }
  const Json found = Inspect({dir.path()});
  EXPECT_THAT(found["runs"].Pluck("name"), ElementsAre("a", "b", "version_0", "version_1"));
  EXPECT_THAT(found["series"].Pluck("mode"),
              ElementsAre("train", "eval", "eval", "train", "train", "null", "null"));
  EXPECT_EQ(found["series"][3]["worker"], "node1/rank_2");
}

TEST_F(Discovery, ScalarGroupsStayInTheirRun) {
  const std::vector<Json> lines = Dump(ProjectPath("tests/fixtures/torch/values"), "split/loss");
  ASSERT_EQ(lines.size(), 6);
  EXPECT_EQ(lines.back()["run"], ".");
  EXPECT_EQ(lines.back()["label"], "val");
  EXPECT_EQ(lines.back()["mode"], "eval");
}

TEST_F(Discovery, NamedFoldersAreRunsOfTheirOwnUnlessTheyArePartsOfOne) {
  for (const char* folder : {"a/train", "a/validation", "b"}) Log(folder);
  const std::string root = dir.path();
  EXPECT_THAT(Inspect({root + "/a", root + "/b/"})["runs"].Pluck("name"), ElementsAre("a", "b"));
  EXPECT_THAT(Inspect({root + "/a/train", root + "/a/validation"})["runs"].Pluck("name"),
              ElementsAre("."));
  EXPECT_EQ(Inspect({root + "/b", root + "/b"})["sources"].size(), 1);
}

TEST_F(Discovery, AConfigCanSetTheGrouping) {
  Log("first");
  Log("second");
  const Json found = Inspect({dir.Write("c.yaml", R"(
sources:
  - {path: first, run: job, worker: a}
  - {path: second, run: job, worker: b}
)")});
  EXPECT_THAT(found["runs"].Pluck("name"), ElementsAre("job"));
  EXPECT_THAT(found["series"].Pluck("worker"), ElementsAre("a", "b"));
}

TEST_F(Discovery, AGpuLogBelongsToTheOnlyRun) {
  Log("tb/exp");
  dir.Write("gpu.csv", "utilization.gpu [%]\n5 %\n");
  EXPECT_THAT(Inspect({dir.path()})["sources"].Pluck("run"), ElementsAre("tb/exp", "tb/exp"));
}

TEST_F(Discovery, RanksThatShareAFolderAreWorkersAndNoRestarts) {
  for (int rank = 0; rank < 2; ++rank) {
    std::string file = VersionRecord();
    for (int step = 0; step < 20; ++step) {
      file += ScalarRecord("loss", step, rank == 0 && step > 9 ? NAN : 1, 100 + step + 0.4 * rank);
    }
    dir.Write("events.out.tfevents.100.node." + std::to_string(rank), file);
  }
  const Json report = RunJson(dir.path());
  ASSERT_THAT(AlertsOf(report), ElementsAre("non_finite@10"));
  EXPECT_THAT(report["alerts"][0]["series"].Pluck("worker"), ElementsAre("node.0"));
}

TEST_F(Discovery, FilesOfOneFolderAreOrderedByTimeAndNotByName) {
  dir.Write("events.out.tfevents.b",
            ScalarRecord("loss", 0, 1, 100) + ScalarRecord("loss", 1, 1, 101));
  dir.Write("events.out.tfevents.a", ScalarRecord("loss", 2, 1, 102));
  EXPECT_EQ(Inspect({dir.path()})["series"][0]["restarts"], "0");
}

TEST_F(Discovery, LoopsPipesAndHiddenFoldersAreSkippedWithTheirReason) {
  Log("exp");
  Log(".git");
  std::filesystem::create_directory_symlink("exp", dir.path() + "/a_latest");
  std::filesystem::create_directory_symlink("..", dir.path() + "/exp/loop");
  mkfifo((dir.path() + "/events.out.tfevents.pipe").c_str(), 0600);
  const Json found = Inspect({dir.path()});
  EXPECT_THAT(found["runs"].Pluck("name"), ElementsAre("exp"));
  EXPECT_THAT(found["skipped"].Pluck("reason"),
              ElementsAre(HasSubstr("hidden"), HasSubstr("regular"), HasSubstr("another name"),
                          HasSubstr("another name")));
}

TEST(SeriesTable, RefusesPastItsLimit) {
  SeriesTable table(nullptr, 1);
  EXPECT_EQ(&table.Intern({"loss_0"}), &table.Intern({"loss_0"}));
  EXPECT_THROW(table.Intern({"loss_1"}), ReadError);
}

}  // namespace
}  // namespace trainrules::testing
