#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/harness.h"
#include "tests/support/s3_rig.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kNanLog = "step,loss\n1,2.0\n2,1.5\n3,nan\n";

// As a user who takes up every suggestion.
std::string Uncommented(const std::string& config) {
  std::istringstream lines(config);
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    const size_t start = line.find_first_not_of(' ');
    if (start != std::string::npos && line.compare(start, 2, "# ") == 0) line.erase(start, 2);
    text += line + "\n";
  }
  return text;
}

class WorkingFolder {
 public:
  explicit WorkingFolder(const fs::path& folder) { fs::current_path(folder); }
  ~WorkingFolder() { fs::current_path(before_); }

 private:
  fs::path before_ = fs::current_path();
};

TEST(Init, TheConfigJudgesAsTheDefaultsDoAndEverySuggestionIsValid) {
  for (const char* data : {"examples/demo/run", "tests/fixtures/smdebug", "tests/fixtures/kineto",
                           "tests/fixtures/checkpoints", "tests/fixtures/mlflow"}) {
    SCOPED_TRACE(data);
    const TempDir dir;
    const std::string config = dir.path() + "/config.yaml";
    const CliResult result = Cli({"init", ProjectPath(data), "-o", config});
    ASSERT_EQ(result.code, 0) << result.err;
    EXPECT_EQ(Cli({"run", config}).out, Cli({"run", ProjectPath(data)}).out);

    const std::string text = Uncommented(ReadFile(config));
    EXPECT_THAT(text, HasSubstr("\n  - use: "));
    const CliResult check = Cli({"check", dir.Write("all.yaml", text)});
    EXPECT_EQ(check.code, 0) << check.err;
  }
}

TEST(Init, SaysWhatItFoundAndWhatFires) {
  const TempDir dir;
  const CliResult result = Cli({"init", dir.Write("log.csv", kNanLog), "-o", "-"});
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("for 1 run in csv"), HasSubstr("##   losses: loss\n"),
                    HasSubstr("this data.\n  # - use: non_finite\n"),
                    Not(HasSubstr("use: low_gpu_utilization")), Not(HasSubstr("collections:"))));
}

TEST(Init, WritesPathsFromTheConfigsFolderAndKeepsHowToReadThem) {
  const TempDir dir;
  dir.Write("~/my: runs/log.csv", "tick,loss\n10,2.0\n20,nan\n");
  dir.Write("~/my: runs/old.csv", "tick,loss\n5,nan\n");
  fs::create_directory(dir.path() + "/configs");
  {
    const WorkingFolder inside(dir.path());
    std::vector<std::string> words = {"init", "~/my: runs", "--step", "tick", "--exclude", "old*"};
    EXPECT_EQ(Cli(words).code, 0);
    words.insert(words.end(), {"--output", "configs/a.yaml"});
    EXPECT_EQ(Cli(words).code, 0);
  }
  for (const char* config : {"/trainrules.yaml", "/configs/a.yaml"}) {
    EXPECT_THAT(ReadFile(dir.path() + config), Not(HasSubstr(dir.path())));
    EXPECT_THAT(AlertsOf(RunJson(dir.path() + config)), ElementsAre("non_finite@20"));
  }
}

TEST(Init, KeepsThePathOfABucket) {
  if (S3Rig::IsMissing()) GTEST_SKIP() << "SeaweedFS is not installed; see tools/s3_server.sh";
  S3Rig rig;
  rig.Put("run/log.csv", std::string(kNanLog));
  const std::string config = rig.home.path() + "/config.yaml";
  EXPECT_EQ(rig.Run({"init", rig.PathOf("run"), "-o", config}).code, 0);
  EXPECT_THAT(AlertsOf(Json::Parse(rig.Run({"run", config, "--format", "json"}).out)),
              ElementsAre("non_finite@3"));
}

TEST(Init, NamesInTheDataStayText) {
  for (const std::string name : {R"(a\nfail_on: never)", "$x", "o'clock {odd}, #1", "null"}) {
    const TempDir dir;
    const std::string log = dir.Write(
        "log.jsonl", fmt::format("{{\"step\":1,\"{0}\":1}}\n{{\"step\":2,\"{0}\":1000}}\n", name));
    const std::string text = Cli({"init", log, "-o", "-"}).out;
    EXPECT_THAT(text,
                AllOf(HasSubstr("No loss was recognised"), Not(HasSubstr("\nfail_on: never"))));
    const std::string rules = Uncommented(text.substr(0, text.find("# outputs:")));
    EXPECT_THAT(AlertsOf(RunJson(dir.Write("all.yaml", rules))), ElementsAre("sudden_rise@2"))
        << rules;
  }
}

TEST(Init, ReplacesNoFileAndWritesNoneWithoutData) {
  const TempDir dir;
  const std::string log = dir.Write("log.csv", kNanLog);
  const std::string mine = dir.Write("mine.yaml", "packs: []\n");
  const CliResult exists = Cli({"init", log, "-o", mine});
  EXPECT_EQ(exists.code, 2);
  EXPECT_THAT(exists.err, HasSubstr("mine.yaml' exists already"));
  EXPECT_EQ(ReadFile(mine), "packs: []\n");

  const TempDir empty;
  const std::string output = empty.path() + "/new.yaml";
  const CliResult missing = Cli({"init", log, dir.path() + "/typo", "-o", output});
  EXPECT_EQ(missing.code, 3);
  EXPECT_THAT(missing.err, HasSubstr("typo"));
  EXPECT_EQ(Cli({"init", empty.path(), "-o", output}).code, 3);
  EXPECT_EQ(Cli({"init", mine, "-o", output}).code, 2);
  EXPECT_EQ(Cli({"init", log, "-o", empty.path() + "/new.txt"}).code, 2);
  EXPECT_TRUE(fs::is_empty(empty.path()));
  EXPECT_THAT(missing.out, IsEmpty());
}

}  // namespace
}  // namespace trainrules::testing
