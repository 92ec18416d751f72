// Gzip and pipes, which lie beneath every reader that goes through its file once.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "tests/support/events.h"
#include "tests/support/harness.h"
#include "tests/support/text_logs.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Log(int first_step, int end_step) {
  std::string log;
  for (int step = first_step; step < end_step; ++step) {
    log += fmt::format("step {} loss {:.4f}\n", step, 1 + 100.0 / (step + 10));
  }
  return log;
}

// Runs the program with `bytes` as its standard input.
CliResult Piped(std::string_view bytes, const std::vector<std::string>& words) {
  const TempDir dir;
  // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): a shell's pipe is what is tested.
  FILE* pipe = ::popen(("cat " + dir.Write("input", bytes)).c_str(), "r");
  const int saved = ::dup(STDIN_FILENO);
  ::dup2(::fileno(pipe), STDIN_FILENO);
  CliResult result = Cli(words);
  ::dup2(saved, STDIN_FILENO);
  ::close(saved);
  ::pclose(pipe);
  return result;
}

std::vector<std::string> AlertsWhenPiped(std::string_view bytes, const std::string& target = "-") {
  return AlertsOf(Json::Parse(Piped(bytes, {"run", target, "--format", "json"}).out));
}

TEST(Gzip, MembersAreReadOneAfterAnother) {
  const TempDir dir;
  const std::string log = Log(0, 60'000) + "step 60000 loss nan\n";
  const std::string packed = Gzipped(log.substr(0, 1005)) + Gzipped(log.substr(1005));
  const Json report = RunJson(dir.Write("train.log.gz", packed));
  EXPECT_THAT(AlertsOf(report), Contains("non_finite@60000"));
  EXPECT_EQ(report["problems"].size(), 0);
  EXPECT_TRUE(ReadsTheSameInAnySplit(dir.Write("b", Gzipped(Log(0, 9)) + Gzipped(Log(9, 20)))));
}

TEST(Gzip, ACutOrSpoiltFileIsDamageAndKeepsWhatCameBefore) {
  const TempDir dir;
  std::string packed = Gzipped(Log(0, 2000));
  const std::string cut = dir.Write("cut.log.gz", packed.substr(0, packed.size() / 2));
  EXPECT_GT(Dump(cut).size(), 500);
  EXPECT_THAT(ProblemsIn(cut), Contains(HasSubstr("the gzip data is cut off")));
  packed[packed.size() - 6] ^= 1;
  const std::string spoilt = dir.Write("spoilt.log.gz", packed);
  EXPECT_THAT(ProblemsIn(spoilt), ElementsAre(HasSubstr("the gzip checksum is wrong")));
  EXPECT_THAT(AlertsOf(RunJson(spoilt)), Contains(HasSubstr("damaged_input")));
}

TEST(Stdin, TakesAnyFormatThatIsReadInOnePass) {
  const std::string log = Log(0, 60'000) + "step 60000 loss nan\n";
  EXPECT_THAT(AlertsWhenPiped(log), Contains("non_finite@60000"));
  EXPECT_THAT(AlertsWhenPiped(Gzipped(log)), Contains("non_finite@60000"));
  EXPECT_THAT(AlertsWhenPiped(VersionRecord() + ScalarRecord("loss", 3, NAN, 1.7e9)),
              ElementsAre("non_finite@3"));
  EXPECT_THAT(Piped("utilization.gpu [%]\n97 %\n", {"dump", "-"}).out, HasSubstr("97"));
}

TEST(Stdin, CanBeAConfigsSource) {
  const TempDir dir;
  const std::string config =
      dir.Write("c.yaml", R"(sources: [{path: "-", pattern: '(?<step>\d+);(?<loss>\S+)'}])");
  EXPECT_THAT(AlertsWhenPiped("4;nan\n", config), ElementsAre("non_finite@4"));
}

TEST(Stdin, WithoutMetricsIsNeverAPass) {
  EXPECT_EQ(Piped("", {"run", "-"}).code, 3);
  EXPECT_EQ(Piped("hello\n", {"run", "-"}).code, 3);
}

}  // namespace
}  // namespace trainrules::testing
