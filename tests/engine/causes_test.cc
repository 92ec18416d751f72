#include <gmock/gmock.h>

#include "tests/support/events.h"
#include "tests/support/harness.h"
#include "tests/support/scenario.h"

namespace trainrules::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kRules = R"(
packs: []
rules:
  - {name: cause, select: {name: a}, when: value > 5, for: 2}
  - {name: effect, select: {name: b}, when: value > 5, caused_by: cause, severity: critical}
)";

// The `caused_by` of the effect, as a rule's name.
std::string CauseIn(const std::vector<double>& a, const std::vector<double>& b) {
  Scenario run(kRules);
  for (size_t step = 0; step < a.size(); ++step) {
    run.Add({"a"}, static_cast<int64_t>(step), a[step]);
    run.Add({"b"}, static_cast<int64_t>(step), b[step]);
  }
  const std::vector<Alert>& alerts = run.Result().alerts;
  EXPECT_EQ(alerts.size(), 2);
  const Alert& effect = *std::ranges::find(alerts, "effect", &Alert::rule);
  const auto cause = std::ranges::find(alerts, effect.caused_by, &Alert::id);
  return cause == alerts.end() ? "" : cause->rule;
}

TEST(Primitives, GiveTheValuesOfTheirTests) {
  const CliResult result = Cli({"test", ProjectPath("tests/engine/primitives.test.yaml")});
  EXPECT_EQ(result.code, 0) << result.out << result.err;
}

TEST(Causes, MustHaveBegunAndNotBeOver) {
  EXPECT_EQ(CauseIn({9, 9, 9, 9}, {0, 0, 0, 9}), "cause");
  EXPECT_EQ(CauseIn({0, 9, 9, 9}, {0, 9, 9, 9}), "cause");  // It fires later, but began as early.
  EXPECT_EQ(CauseIn({0, 0, 9, 9}, {9, 9, 9, 9}), "");
  EXPECT_EQ(CauseIn({9, 9, 0, 0}, {0, 0, 0, 9}), "");
}

TEST(Causes, AConsequenceIsFoldedForPeopleAndWholeInJson) {
  const TempDir dir;
  dir.Write("run/events.out.tfevents.1", ScalarFile("a", {9, 9, 9}) + ScalarRecord("b", 2, 9));
  const std::string config = dir.Write("c.yaml", "sources: [run]" + std::string(kRules));
  const std::string text = Cli({"run", config}).out;
  EXPECT_THAT(text, HasSubstr("  led to    CRITICAL effect at step 2"));
  EXPECT_THAT(text, Not(HasSubstr("\nCRITICAL")));
  const Json alerts = RunJson(config)["alerts"];
  EXPECT_EQ(alerts[1]["caused_by"].text(), alerts[0]["id"].text());
  EXPECT_EQ(alerts[1]["severity"], "critical");
}

TEST(Rollback, NamesTheNewestCheckpointFromBeforeTheTrouble) {
  const TempDir dir;
  const std::string model =
      ReadFile(ProjectPath("tests/fixtures/checkpoints/diverged/checkpoint-50/model.safetensors"));
  for (const char* step : {"2", "4", "6"}) {
    dir.Write("out/checkpoint-" + std::string(step) + "/model.safetensors", model);
  }
  dir.Write("out/runs/Dec01/events.out.tfevents.1", ScalarFile("loss", {3, 3, 3, 3, 3, 3, NAN}));
  const Json alert = RunJson(dir.path() + "/out")["alerts"][0];
  EXPECT_EQ(alert["context"]["checkpoint"]["path"], "checkpoint-4");
  EXPECT_EQ(alert["context"]["checkpoint"]["step"], "4");
  EXPECT_THAT(Cli({"run", dir.path() + "/out"}).out, HasSubstr("resume    checkpoint-4 (step 4)"));

  dir.Write("out/runs/Dec01/events.out.tfevents.1", ScalarFile("loss", {3, NAN}));
  EXPECT_FALSE(RunJson(dir.path() + "/out")["alerts"][0]["context"].Has("checkpoint"));
}

TEST(Elements, ComeFromSmallAndLargeRecordsAndFromCheckpoints) {
  const TempDir dir;
  for (const size_t count : {100, 100'000}) {
    std::vector<float> values(count);
    for (size_t i = 0; i < count; ++i) values[i] = i < count / 4 ? 1 : 5;
    const std::string file = dir.Write("events.out.tfevents.1", TensorRecord("x", 0, values));
    EXPECT_THAT(Cli({"query", file, "share(element == 1 across elements)", "--format", "csv"}).out,
                ::testing::EndsWith(",0.25\n"));
  }
  // These tensors are small, so their samples are whole and must agree with their statistics.
  const std::string agrees =
      "if(finite and count <= 1024, abs(mean(element across elements) - mean) <= 1e-9 * abs_max)";
  const CliResult result =
      Cli({"query", ProjectPath("tests/fixtures/checkpoints/values/safe.safetensors"), agrees});
  EXPECT_THAT(result.out, ::testing::AllOf(HasSubstr("true"), Not(HasSubstr("false"))));
}

}  // namespace
}  // namespace trainrules::testing
