#include <gmock/gmock.h>

#include "tests/support/harness.h"
#include "tests/support/profiles.h"
#include "tests/support/traces.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

// Steps of 1,000 us, of which the loader takes 250.
std::string Trace(int steps, double gemm_us) {
  TraceWriter trace;
  for (int step = 0; step < steps; ++step) {
    const double start = step * 1000;
    trace.Step(step, start, 1000);
    trace.Loader(start, 250);
    trace.Event("python_function", "train.py(12): step", start + 250, 700);
    trace.Operation("aten::mm\\u001b[2J", start + 250, 50);
    trace.Kernel("gemm", start + 260, start + 300, gemm_us);
    trace.Kernel("relu", start + 270, start + 900, 100);
  }
  return trace.Finish();
}

TEST(ProfileCommand, ShowsWhatAStepIsSpentOn) {
  const TempDir dir;
  const CliResult result = Cli({"profile", dir.Write("a.json", Trace(3, 500)), "--top", "2"});
  EXPECT_EQ(result.code, 0);
  EXPECT_THAT(result.out,
              AllOf(ContainsRegex("computing on the device +600 µs +60%"),
                    ContainsRegex("waiting for the data loader +250 µs +25%"),
                    ContainsRegex("waiting for the host +150 µs +15%"), HasSubstr("Steps (2 of 3)"),
                    ContainsRegex("1.50 ms +3 +gemm"), HasSubstr("aten::mm\\x1b[2J")));
}

TEST(ProfileGate, NamesTheKernelThatGotSlower) {
  const TempDir dir;
  dir.Write("old/a.json", Trace(3, 300));
  const auto judge = [&](int steps, double gemm_us) {
    dir.Write("new/a.json", Trace(steps, gemm_us));
    return Cli({"run", dir.path() + "/new", "--baseline", dir.path() + "/old"}).out;
  };
  EXPECT_THAT(judge(3, 540), ContainsRegex("operation_regression.*\n  gemm \\+80% "));
  EXPECT_THAT(judge(6, 305), Not(HasSubstr("WARNING operation_regression")));
}

TEST(ProfileCommand, ShowsOneViewAtATime) {
  const TempDir dir;
  const std::string path = dir.Write("a.json", Trace(3, 500));
  EXPECT_THAT(Cli({"profile", path, "--view", "code"}).out,
              AllOf(HasSubstr("train.py(12): step"), Not(HasSubstr("gemm"))));
  EXPECT_THAT(Cli({"profile", path, "--view", "scope"}).out, HasSubstr("enumerate(DataLoader)"));
  EXPECT_THAT(Cli({"profile", path, "--view", "op"}).out, HasSubstr("aten::mm"));
  const CliResult none =
      Cli({"profile", ProjectPath("tests/fixtures/kineto/healthy"), "--view", "code"});
  EXPECT_EQ(none.code, 3);
  EXPECT_THAT(none.err, HasSubstr("with_stack"));
}

TEST(ProfileCommand, ComparesStepForStep) {
  const TempDir dir;
  std::vector<std::string> words = {"profile", dir.Write("new.json", Trace(2, 500)), "--diff",
                                    dir.Write("old.json", Trace(5, 400))};
  EXPECT_THAT(Cli(words).out, ContainsRegex("500 µs +400 µs +\\+100 µs +\\+25% +gemm"));
  words.insert(words.end(), {"--format", "json"});
  const Json kernels = Json::Parse(Cli(words).out)["diff"]["kernels"];
  EXPECT_THAT(kernels.Pluck("name"), ElementsAre("gemm", "relu"));
  EXPECT_EQ(kernels[0]["change_us"].number(), 100);
  EXPECT_EQ(kernels[1]["change_us"].number(), 0);
}

TEST(ProfileCommand, SaysWhenThereIsNoProfile) {
  const TempDir dir;
  const std::string log = dir.Write("log.csv", "step,loss\n1,2\n2,1\n");
  const CliResult result = Cli({"profile", log, "--format", "json"});
  EXPECT_EQ(result.code, 3);
  EXPECT_THAT(result.err, HasSubstr("no profile"));
  EXPECT_EQ(Json::Parse(result.out)["steps"].size(), 0);
  EXPECT_EQ(Cli({"profile", dir.Write("a.json", Trace(2, 1)), "--diff", log}).code, 3);
  EXPECT_EQ(Cli({"profile", log, "--top", "many"}).code, 2);
}

TEST(Blame, NamesTheLargestOfItsOwnStepInAnyRule) {
  const TempDir dir;
  std::string log = "step,part/a,part/b,part/c,part/d,loss\n";
  for (int step = 0; step < 30'000; ++step) {
    log +=
        std::to_string(step) + (step == 25'000 ? ",0.1,0.4,0.2,0.3,9\n" : ",0.7,0.1,0.1,0.1,1\n");
  }
  dir.Write("log.csv", log);
  const Json report = RunJson(dir.Write("config.yaml", R"(
sources: [log.csv]
packs: []
rules:
  - {name: high, select: {name: loss}, when: value > 5, blame: {name: "part/*"}}
)"));
  EXPECT_THAT(report["alerts"].Pluck("message"),
              ElementsAre(EndsWith("most to blame: part/b (40%), part/d (30%), part/c (20%)")));
}

}  // namespace
}  // namespace trainrules::testing
