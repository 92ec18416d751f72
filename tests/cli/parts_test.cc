#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "cli/config/embedded.h"
#include "cli/parts/part_format.h"
#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::HasSubstr;
using Words = std::vector<std::string>;

class Parts : public ::testing::Test {
 protected:
  Parts() {
    for (int run = 0; run < 5; ++run) Log(run, {3, 2, run % 2 == 0 ? NAN : 1});
  }

  void Log(int run, const std::vector<double>& losses) const {
    dir.Write(fmt::format("sweep/lr_{}/events.out.tfevents.1", run), ScalarFile("loss", losses));
  }

  CliResult Run(const Words& more) const {
    Words words = arguments;
    words.insert(words.end(), more.begin(), more.end());
    return Cli(words);
  }

  void Split(int count) const {
    std::filesystem::remove_all(parts);
    for (int number = 1; number <= count; ++number) {
      const CliResult part = Run({"--part", fmt::format("{}/{}", number, count)});
      ASSERT_EQ(part.code, 0) << part.err;
      dir.Write(fmt::format("parts/{}", number), part.out);
    }
  }

  // Returns what merging says on stderr.
  std::string ExpectSameAsWhole() const {
    std::string err;
    for (const std::string format : {"text", "json"}) {
      const CliResult whole = Run({"--format", format});
      const CliResult merged = Run({"--format", format, "--merge", parts});
      EXPECT_EQ(merged.code, whole.code);
      EXPECT_EQ(merged.out, whole.out);
      err = merged.err;
    }
    return err;
  }

  TempDir dir;
  const std::string parts = dir.path() + "/parts";
  Words arguments = {"run", dir.path() + "/sweep"};
};

TEST_F(Parts, MergeToTheWholeHoweverManyTheyAre) {
  dir.Write("sweep/damaged/events.out.tfevents.1",
            ScalarFile("loss", {3, 2}) + "not a record at all" + ScalarRecord("loss", 2, 1));
  dir.Write("sweep/lr_0/mlruns/0/abc/metrics/loss",
            "1700000000000 3 0\n1700000001000 2 1\n1700000002000 nan 2\n");
  const std::string whole = Run({"--format", "json"}).out;
  EXPECT_THAT(whole, HasSubstr("damaged_input"));
  EXPECT_THAT(whole, HasSubstr("also_in"));
  for (const int count : {1, 3, 9}) {
    Split(count);
    EXPECT_EQ(ExpectSameAsWhole(), "");
  }
}

TEST_F(Parts, CarryAllThatRealRunsGive) {
  arguments = {"run", ProjectPath("tests/fixtures"), ProjectPath("examples/demo/run")};
  const std::string whole = Run({"--format", "json"}).out;
  for (const char* key : {"\"source_line\"", "\"threshold\"", "\"checkpoint\"", "\"loss\":"}) {
    EXPECT_THAT(whole, HasSubstr(key));
  }
  Split(2);
  EXPECT_EQ(ExpectSameAsWhole(), "");
}

TEST_F(Parts, CarryComparisonsAndGiveTheSameJunit) {
  const auto curve = [](int seed, double level) {
    std::vector<double> losses(200);
    for (int step = 0; step < 200; ++step) {
      losses[step] = level * (1 + 9.0 / (step + 9)) + 0.01 * std::sin(seed + step * step);
    }
    return losses;
  };
  for (int seed = 0; seed < 3; ++seed) {
    dir.Write(fmt::format("good/{}/events.out.tfevents.1", seed),
              ScalarFile("loss", curve(seed, 1)));
  }
  Log(1, curve(7, 1));
  Log(3, curve(8, 1.5));
  dir.Write("sweep/unlike/events.out.tfevents.1", ScalarFile("reward", {1, 2}));
  const std::string junit = dir.path() + "/junit.xml";
  const std::string config = dir.Write("c.yaml", "rules: [{use: incomplete_run, enabled: false}]");
  arguments.insert(arguments.end(),
                   {"--baseline", dir.path() + "/good", "--junit", junit, "-c", config});
  Split(2);
  EXPECT_FALSE(std::filesystem::exists(junit));

  const Json whole = Json::Parse(Run({"--format", "json"}).out);
  EXPECT_THAT(whole["comparisons"].Pluck("run"), ::testing::IsSupersetOf({"lr_1", "lr_3"}));
  EXPECT_THAT(
      whole["runs"].Pluck("verdict"),
      ::testing::ElementsAre("failed", "passed", "failed", "failed", "failed", "not_judged"));
  const std::string whole_junit = ReadFile(junit);
  EXPECT_EQ(ExpectSameAsWhole(), "");
  EXPECT_EQ(ReadFile(junit), whole_junit);

  dir.Write("good/0/events.out.tfevents.1", ScalarFile("loss", curve(0, 1.1)));
  EXPECT_THAT(Run({"--merge", parts}).err, HasSubstr("another config, baseline or options"));
}

TEST_F(Parts, AreNotJudgedAgain) {
  Split(1);
  Part part = DecodePart(ReadFile(parts + "/1"), Version()).value();
  for (PartRun& run : part.runs) run.judged.judgement.alerts.clear();
  dir.Write("parts/1", EncodePart(part));
  EXPECT_EQ(Run({}).code, 1);
  EXPECT_EQ(Run({"--merge", parts}).code, 0);
}

TEST_F(Parts, ThatAreLostOrOutOfDateCostOnlyTime) {
  Split(3);
  std::filesystem::remove(parts + "/2");
  EXPECT_THAT(ExpectSameAsWhole(), HasSubstr("the parts lack 2 runs"));

  Split(3);
  std::filesystem::resize_file(parts + "/3", 100);
  EXPECT_THAT(ExpectSameAsWhole(), HasSubstr("parts/3 is unfinished"));

  Split(3);
  dir.Write("sweep/lr_1/events.out.tfevents.2", ScalarRecord("loss", 3, NAN));
  Log(5, {NAN});
  EXPECT_THAT(ExpectSameAsWhole(),
              HasSubstr("2 runs, or saw other files; judging here from 'lr_1'"));
}

TEST_F(Parts, OfAnEarlierSweepWithTheSameNamesDoNotVouchForThisOne) {
  Split(2);
  Log(1, {3, 2, NAN});
  Log(3, {3, 2, 1, NAN});
  EXPECT_THAT(ExpectSameAsWhole(), HasSubstr("2 runs, or saw other files"));
}

TEST_F(Parts, OfOtherSettingsOrReleasesAreRefused) {
  const auto config = [&](const std::string& limit) {
    return dir.Write("c.yaml",
                     "rules: [{name: high, select: {name: loss}, when: value > " + limit + "}]");
  };
  arguments.insert(arguments.end(), {"--config", config("1")});
  Split(1);
  const auto expect_refusal = [&](Words more, const std::string& cause) {
    more.insert(more.end(), {"--merge", parts});
    const CliResult result = Run(more);
    EXPECT_EQ(result.code, 2);
    EXPECT_THAT(result.err, HasSubstr(cause));
  };
  expect_refusal({"--pack", "llm"}, "parts/1 was made with another config");
  expect_refusal({"--step", "epoch"}, "parts/1 was made with another config");
  config("2");
  expect_refusal({}, "parts/1 was made with another config");
  dir.Write("parts/1", EncodePart({.release = "0.0.1"}));
  expect_refusal({}, "made by trainrules 0.0.1, and this is " + std::string(Version()));
  std::filesystem::remove(parts + "/1");
  expect_refusal({}, "there is no part in it");
  expect_refusal({"--part", "1/2"}, "not both");
}

TEST_F(Parts, NeedANumberAndSomethingToRead) {
  for (const std::string share :
       {"0/2", "3/2", "1", "1/", "/2", "1/2x", "1/99999999999999999999"}) {
    EXPECT_THAT(Run({"--part", share}).err, HasSubstr("--part cannot be '" + share + "'"));
  }
  const CliResult result = Cli({"run", dir.path() + "/absent", "--part", "1/2"});
  EXPECT_EQ(result.code, 3);
  EXPECT_EQ(result.out, "");
}

}  // namespace
}  // namespace trainrules::testing
