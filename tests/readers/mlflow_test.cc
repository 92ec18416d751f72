#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sqlite3.h>

#include <map>

#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

std::string Fixture(const std::string& name) {
  return ProjectPath("tests/fixtures/mlflow/" + name);
}

Json Inspect(const std::string& target) {
  return Json::Parse(Cli({"inspect", target, "--format", "json"}).out);
}

// Each point as "step=value".
std::vector<std::string> Points(const std::string& target, const std::string& name) {
  std::vector<std::string> points;
  for (const Json& line : Dump(target, name)) {
    points.push_back(line["step"].text() + "=" + line["value"].text());
  }
  return points;
}

// Both fixtures hold the same runs.
class MlflowStore : public ::testing::TestWithParam<const char*> {
 protected:
  const std::string store_ = Fixture(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Mlflow, MlflowStore, ::testing::Values("mlruns", "mlflow.db"));

TEST_P(MlflowStore, GivesBackWhatWasLogged) {
  const std::vector<Json> losses = Dump(store_, "train/loss");
  ASSERT_EQ(losses.size(), 20);
  for (int step = 0; step < 20; ++step) {
    EXPECT_EQ(losses[step]["step"].number(), step);
    EXPECT_EQ(losses[step]["time"].number(), 1'700'000'000 + step);
    if (step < 15) {
      EXPECT_EQ(losses[step]["value"].number(), 1.0 / (step + 1));
    } else {
      EXPECT_EQ(losses[step]["value"], "NaN");
    }
  }
  EXPECT_THAT(Points(store_, "best score"), ElementsAre("0=Infinity", "1=-Infinity"));
  const Json memory = Dump(store_, "system/gpu_0_memory_usage_megabytes").at(3);
  EXPECT_EQ(memory["value"].number(), 8388.608);
  EXPECT_EQ(memory["device"], "0");
  EXPECT_EQ(memory["step"], "null");
}

TEST_P(MlflowStore, JudgesRunsApartAndOnlyTheGpuInUse) {
  const Json report = RunJson(store_);
  ASSERT_THAT(AlertsOf(report), UnorderedElementsAre("non_finite@15", "low_gpu_utilization@null"));
  EXPECT_NE(report["alerts"][0]["run"].text(), report["alerts"][1]["run"].text());
  EXPECT_EQ(report["problems"].size(), 0);
  for (const Json& alert : report["alerts"].items()) {
    if (alert["rule"] == "non_finite") continue;
    EXPECT_THAT(alert["series"].Pluck("device"), ElementsAre("0"));
  }
}

TEST_P(MlflowStore, GivesRulesGpuMemoryInMib) {
  const TempDir dir;
  const std::string config = dir.Write("config.yaml", fmt::format(R"(
sources: ["{}"]
packs: []
rules:
  - {{name: full, select: {{collection: gpu_memory_used}}, when: value > 1000, message: "{{value}}"}}
)",
                                                                  store_));
  EXPECT_THAT(RunJson(config)["alerts"].Pluck("message"), ElementsAre("8000"));
}

TEST_P(MlflowStore, SaysThatADeletedRunIsSkipped) {
  EXPECT_THAT(Inspect(store_)["skipped"].Pluck("reason"), Contains(HasSubstr("deleted in MLflow")));
}

TEST_P(MlflowStore, IsTheSameHoweverItArrives) {
  const uint64_t most_bytes = store_.ends_with(".db") ? 20'000 : 9;
  EXPECT_EQ(DumpWhen(store_, {1, most_bytes, 1}), DumpWhen(store_, {}));
  EXPECT_EQ(ReportWhen(store_, {3, most_bytes, 2}), ReportWhen(store_, {}));
}

constexpr std::string_view kRunMeta = "experiment_id: '1'\nrun_id: a\nlifecycle_stage: active\n";

TEST(MlflowFiles, ReadsEveryFormOfLine) {
  const TempDir dir;
  dir.Write("a/meta.yaml", kRunMeta);
  dir.Write("a/metrics/metrics/mAP",
            "\xEF\xBB\xBF"
            "1700000000000 0.5\r\n\r\n1700000001000 1e-05 -1\r\n"
            "1700000002000 2 7 my data 3f2a\r\n1700000003000 3 8");
  EXPECT_THAT(Points(dir.path(), "metrics/mAP"), ElementsAre("null=0.5", "-1=1e-05", "7=2", "8=3"));
}

TEST(MlflowFiles, ReportsABadLineAndNotesACutOne) {
  const TempDir dir;
  dir.Write("a/meta.yaml", kRunMeta);
  dir.Write("a/metrics/loss",
            "1700000000000 3 100\n17000001700000001000 2.5x 105\n"
            "1700000002000 2 110\n1700000003000 1 12");
  EXPECT_THAT(Points(dir.path(), "loss"), ElementsAre("100=3", "110=2"));
  const Json report = RunJson(dir.path());
  EXPECT_THAT(report["problems"].Pluck("offset"), ElementsAre("20", "70"));
  EXPECT_THAT(report["problems"].Pluck("message"),
              ElementsAre(HasSubstr("line 2 was skipped"), HasSubstr("unfinished")));
  EXPECT_THAT(report["alerts"].Pluck("rule"), ElementsAre("damaged_input"));
}

TEST(MlflowFiles, KnowsMetricsByContentWithoutMetaYaml) {
  const TempDir dir;
  dir.Write("metrics/exp/a/metrics/train/loss", "1700000000000 3 1\n");
  dir.Write("metrics/exp/a/metrics/table", "1 2 3\n");
  const Json found = Inspect(dir.path());
  EXPECT_THAT(found["series"].Pluck("name"), ElementsAre("train/loss"));
  EXPECT_THAT(found["series"].Pluck("run"), ElementsAre("metrics/exp/a"));
}

TEST(MlflowFiles, LeavesOutAModelsCopyAndReadsADeletedRunThatIsNamed) {
  const TempDir dir;
  dir.Write("1/models/m-1/meta.yaml", "experiment_id: '1'\nmodel_id: m-1\nsource_run_id: a\n");
  dir.Write("1/models/m-1/metrics/loss", "1700000000000 3 1 a\n");
  dir.Write("1/a/meta.yaml", "experiment_id: '1'\nrun_id: a\nlifecycle_stage: deleted\n");
  dir.Write("1/a/metrics/loss", "1700000000000 3 1\n");
  EXPECT_EQ(Inspect(dir.path())["sources"].size(), 0);
  EXPECT_THAT(Points(dir.path() + "/1/a", "loss"), ElementsAre("1=3"));
}

TEST(MlflowFiles, TellsTheMonitorsNodesFromAScriptsOwnSystemMetrics) {
  const TempDir dir;
  dir.Write("a/metrics/system/node_1/gpu_12_utilization_percentage", "1700000000000 3 1\n");
  dir.Write("a/metrics/system/tokens", "1700000000000 3 40\n");
  const Json gpu = Dump(dir.path(), "system/node_1/gpu_12_utilization_percentage").at(0);
  EXPECT_EQ(gpu["worker"], "node_1");
  EXPECT_EQ(gpu["device"], "12");
  EXPECT_THAT(Points(dir.path(), "system/tokens"), ElementsAre("40=3"));
}

// A writable copy of the fixture, with a connection that stands for the job.
class MlflowSqlite : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(sqlite3_open(path_.c_str(), &job_), SQLITE_OK); }
  void TearDown() override { sqlite3_close(job_); }

  void Execute(const std::string& sql) {
    ASSERT_EQ(sqlite3_exec(job_, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
        << sqlite3_errmsg(job_);
  }

  // Logs "extra" at the steps from 1 to `count`.
  void Log(int count, const std::string& value = "step") {
    Execute(fmt::format(
        "WITH RECURSIVE steps(step) AS (SELECT 1 UNION ALL SELECT step + 1 FROM steps LIMIT {}) "
        "INSERT INTO metrics (key, value, timestamp, step, run_uuid) "
        "SELECT 'extra', {}, step, step, run_uuid FROM steps, runs WHERE name = 'faulty'",
        count, value));
  }

  static std::map<std::string, std::string> FilesIn(const std::string& folder) {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::directory_iterator(folder)) files[entry.path()] = ReadFile(entry);
    return files;
  }

  const TempDir dir_;
  // The name holds what a URI would take for its own.
  const std::string path_ = dir_.Write("mlflow 100%?#.db", ReadFile(Fixture("mlflow.db")));
  sqlite3* job_ = nullptr;
};

TEST_F(MlflowSqlite, ReadsEachRowOnceOverManyPages) {
  Log(10'000);
  const std::vector<Json> lines = Dump(path_, "extra");
  ASSERT_EQ(lines.size(), 10'000);
  for (size_t i = 0; i < lines.size(); ++i)
    ASSERT_EQ(lines[i]["step"].text(), std::to_string(i + 1));
}

TEST_F(MlflowSqlite, ReadsTheWriteAheadLogAndChangesNothing) {
  Execute("PRAGMA journal_mode = WAL");
  Log(2);
  const TempDir crashed;
  crashed.Write("mlflow.db", ReadFile(path_));
  crashed.Write("mlflow.db-wal", ReadFile(path_ + "-wal"));
  const TempDir closed;
  closed.Write("mlflow.db", ReadFile(path_));

  for (const TempDir* dir : {&dir_, &crashed, &closed}) {
    const auto before = FilesIn(dir->path());
    EXPECT_EQ(Points(dir->path(), "extra").size(), dir == &closed ? 0 : 2);
    EXPECT_EQ(Points(dir->path(), "train/loss").size(), 20);
    EXPECT_TRUE(FilesIn(dir->path()) == before);
  }
}

TEST_F(MlflowSqlite, NeedsNoLockAndSeesOnlyWhatIsCommitted) {
  Execute("BEGIN EXCLUSIVE");
  Log(2);
  EXPECT_EQ(Points(path_, "train/loss").size(), 20);
  EXPECT_THAT(Points(path_, "extra"), IsEmpty());
  Execute("COMMIT");
  EXPECT_THAT(Points(path_, "extra"), ElementsAre("1=1", "2=2"));
}

TEST_F(MlflowSqlite, RefusesHalfOfAWrite) {
  // A small cache makes the transaction spill into the database.
  Execute("PRAGMA cache_size = 1; BEGIN");
  Log(2000);
  EXPECT_THAT(RunJson(path_)["problems"].Pluck("message"), ElementsAre(HasSubstr("interrupted")));
}

TEST_F(MlflowSqlite, ReportsAValueThatIsNoNumber) {
  Log(1, "'text'");
  EXPECT_THAT(RunJson(path_)["problems"].Pluck("message"),
              ElementsAre(HasSubstr("the value of 'extra' is not a number")));
}

TEST_F(MlflowSqlite, ReportsADatabaseThatIsCutShort) {
  fs::resize_file(path_, fs::file_size(path_) / 2);
  const Json report = RunJson(dir_.path());
  EXPECT_THAT(report["problems"].Pluck("message"), Contains(HasSubstr("malformed")));
  EXPECT_EQ(Cli({"run", dir_.path()}).code, 3);
}

TEST_F(MlflowSqlite, PassesOverOtherDatabases) {
  Execute("DROP TABLE runs");
  EXPECT_THAT(Inspect(dir_.path())["skipped"].Pluck("reason"),
              ElementsAre("a SQLite database, but not MLflow's"));
}

}  // namespace
}  // namespace trainrules::testing
