#include <gmock/gmock.h>

#include <functional>
#include <set>

#include "cli/config/builtins.h"
#include "tests/support/harness.h"
#include "tests/support/scenario.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Curve = std::function<double(int)>;

Curve Flat(double value) {
  return [value](int) { return value; };
}

TEST(Builtins, PassTheirOwnTests) {
  const CliResult result = Cli({"test", ProjectPath("rules/builtin")});
  EXPECT_EQ(result.code, 0) << result.out << result.err;
}

TEST(Builtins, EachHaveAFiringCaseANearMissAndTheirDescriptions) {
  Origins origins;
  for (const std::string& name : BuiltinRuleNames()) {
    if (name == kDamagedInput) continue;
    const std::string path = ProjectPath("rules/builtin/" + name + ".test.yaml");
    const Yaml file = ParseYaml(path, ReadFile(path), origins);
    EXPECT_EQ(file.Require("rule").Text(), name);
    std::set<bool> fires;
    for (const Yaml& test : file.Require("tests").Items()) {
      const Yaml& expect = test.Require("expect");
      if (expect.kind == Yaml::Kind::kList) fires.insert(!expect.Items().empty());
    }
    EXPECT_THAT(fires, ElementsAre(false, true)) << name;

    const RuleSpec spec = LoadBuiltinRule(name, origins);
    EXPECT_EQ(spec.name, name);
    EXPECT_FALSE(spec.description.empty() || spec.needs.empty() || spec.look_alikes.empty())
        << name;
    for (const CaseSpec& one : spec.cases) EXPECT_TRUE(one.message && one.advice) << name;
    for (const Parameter& one : spec.params) EXPECT_NE(one.description, "") << name;
  }
}

TEST(Builtins, ThoseThatNeedHistoryDoNotPassTwoPoints) {
  Scenario run;
  for (const char* name : {"loss", "val_loss", "grad_norm", "step_time"})
    run.AddAll({name}, {2, 2});
  std::vector<std::string> passed;
  for (const RuleOutcome& rule : run.Result().rules) {
    if (rule.status != RuleOutcome::Status::kNoData) passed.push_back(rule.name);
  }
  EXPECT_THAT(passed, ElementsAre("non_finite", "vanishing_gradient", "all_zero"));
}

TEST(Builtins, TheReferenceIsUpToDate) {
  EXPECT_TRUE(Cli({"list", "--format", "markdown"}).out == ReadFile(ProjectPath("docs/rules.md")))
      << "run: build/bin/rules list --format markdown > docs/rules.md";
}

TEST(VanishingGradient, IsQuietOnARealLayerScaleBranch) {
  const Json layer_scale = RunJson(ProjectPath("tests/fixtures/torch/layer_scale"));
  EXPECT_THAT(AlertsOf(layer_scale), IsEmpty());
  EXPECT_EQ(RuleOf(layer_scale, "vanishing_gradient")["status"], "passed");
}

// A curve of utilization for each GPU, by the second. Without `memory`, none is logged.
struct GpuLog {
  std::vector<Curve> utilization;
  std::vector<Curve> memory;
  int seconds = 1500;
  bool has_times = true;

  // "passed", "no_data", or the alerts' messages.
  std::string Verdict() const {
    Scenario run;
    for (int second = 0; second < seconds; ++second) {
      const double time = has_times ? 1.7e9 + second : kUnknown;
      for (size_t gpu = 0; gpu < utilization.size(); ++gpu) {
        const std::string device = std::to_string(gpu);
        run.Add({"utilization.gpu [%]", "host", device}, kNoStep, utilization[gpu](second), time);
        if (!memory.empty())
          run.Add({"memory.used [MiB]", "host", device}, kNoStep, memory[gpu](second), time);
      }
    }
    std::string messages;
    for (const Alert& alert : run.Result().alerts) messages += alert.message + "\n";
    if (!messages.empty()) return messages;
    return run.Outcome("low_gpu_utilization").status == RuleOutcome::Status::kPassed ? "passed"
                                                                                     : "no_data";
  }
};

TEST(LowGpuUtilization, FiresOnAnUnderusedStarvedOrIdleGpu) {
  const Curve held = Flat(9000);
  const Curve bursts = [](int second) { return second % 4 == 0 ? 100 : 0; };
  EXPECT_THAT(GpuLog({{Flat(95), Flat(30)}, {held, held}}).Verdict(),
              ::testing::StartsWith("GPU 1 is underused"));
  EXPECT_THAT(GpuLog({{Flat(30)}, {}, 300, false}).Verdict(), HasSubstr("is underused"));
  EXPECT_THAT(GpuLog({{bursts}, {held}}).Verdict(), HasSubstr("works only in bursts"));
  EXPECT_THAT(GpuLog({{[](int second) { return second < 500 ? 99 : 0; }}, {held}}).Verdict(),
              HasSubstr("is idle"));
  EXPECT_THAT(GpuLog({{Flat(0)}}).Verdict(), HasSubstr("is idle"));
}

TEST(LowGpuUtilization, IsQuietOnStartUpPausesUnusedGpusAndAFinishedJob) {
  const Curve held = Flat(9000);
  const Curve paused = [](int second) {
    return second < 300 || (second > 800 && second < 1000) ? 0 : 96;
  };
  const Curve ends = [](int second) { return second < 400 ? 96 : 0; };
  EXPECT_EQ(GpuLog({{paused}, {held}}).Verdict(), "passed");
  EXPECT_EQ(GpuLog({{Flat(96), Flat(0)}, {held, Flat(3)}}).Verdict(), "passed");
  EXPECT_EQ(GpuLog({{Flat(0), Flat(96)}}).Verdict(), "passed");
  EXPECT_EQ(GpuLog({{ends}, {[&](int second) { return 100 * ends(second); }}}).Verdict(), "passed");
  EXPECT_EQ(GpuLog({{ends}}).Verdict(), "passed");
}

TEST(LowGpuUtilization, DoesNotPassWhatItCannotTell) {
  EXPECT_EQ(GpuLog({{Flat(5)}, {Flat(9000)}, 60}).Verdict(), "no_data");
  EXPECT_EQ(GpuLog({{Flat(0)}, {Flat(3)}}).Verdict(), "no_data");
}

}  // namespace
}  // namespace trainrules::testing
