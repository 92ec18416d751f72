#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "tests/support/events.h"
#include "tests/support/harness.h"
#include "tests/support/scenario.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Curve = std::function<double(int)>;
using Curves = std::vector<std::pair<std::string, Curve>>;

Curve Flat(double value) {
  return [value](int) { return value; };
}

// 1, but NaN wherever `is_bad`.
Curve NanIf(const std::function<bool(int)>& is_bad) {
  return [is_bad](int step) { return is_bad(step) ? kNan : 1; };
}

std::vector<std::string> AlertsOn(const Curves& curves, int steps = 600, int every = 1) {
  Scenario run;
  for (int step = 0; step < steps; step += every) {
    for (const auto& [name, curve] : curves) run.Add({name}, step, curve(step));
  }
  return run.Alerts();
}

TEST(NonFinite, FiresAtOnceOnALossOrAWeight) {
  for (const char* name : {"loss", "val/loss", "loss_box", "weight_norm", "weights/fc1/mean"}) {
    EXPECT_THAT(AlertsOn({{name, NanIf([](int step) { return step == 7; })}}),
                ElementsAre("non_finite@7"))
        << name;
  }
}

TEST(NonFinite, IsQuietOnSkippedMixedPrecisionSteps) {
  const Curve skipping = NanIf([](int step) { return step < 17 || step % 100 < 2; });
  EXPECT_THAT(AlertsOn({{"loss", Flat(1)}, {"grad_norm", skipping}, {"loss_scale", Flat(1024)}}),
              IsEmpty());
  EXPECT_THAT(AlertsOn({{"loss", Flat(1)}, {"grad_norm", skipping}}), IsEmpty());
}

TEST(NonFinite, FiresOnGradientsThatStayOrKeepGoingBad) {
  const Curve from_300 = NanIf([](int step) { return step >= 300; });
  EXPECT_THAT(AlertsOn({{"grad_norm", from_300}, {"loss_scale", Flat(8)}}),
              ElementsAre("non_finite@304"));
  EXPECT_THAT(AlertsOn({{"grad_norm", from_300}}, 600, 100), ElementsAre("non_finite@500"));
  EXPECT_THAT(AlertsOn({{"grad_norm", Flat(kNan)}}), ElementsAre("non_finite@34"));
  EXPECT_THAT(AlertsOn({{"loss_scale", Flat(1)}, {"grad_norm", from_300}}),
              ElementsAre("non_finite@300"));
  EXPECT_THAT(AlertsOn({{"grad_norm", NanIf([](int step) { return step % 4 == 3; })}}),
              ElementsAre("non_finite@199"));
}

TEST(NonFinite, NeverPassesGradientsThatWereNeverFinite) {
  Scenario run;
  run.AddAll({"grad_norm"}, {kNan, kNan, kNan});
  EXPECT_EQ(run.Outcome("non_finite").status, RuleOutcome::Status::kNoData);
}

TEST(NonFinite, IsQuietOnScoresAndOnWhatWasNeverANumber) {
  const Curve later = NanIf([](int step) { return step > 5; });
  EXPECT_THAT(AlertsOn({{"bbox/APs", later},
                        {"val/iou_class_3", later},
                        {"losses/explained_variance", later},
                        {"valid_best_loss", Flat(kInfinity)},
                        {"mystery", Flat(kNan)}}),
              IsEmpty());
  EXPECT_THAT(AlertsOn({{"mystery", later}}), ElementsAre("non_finite@10"));
}

TEST(NonFinite, AllowsMasksInActivationsButNotNan) {
  const TempDir dir;
  const std::string log = TensorRecord("attention_output_0", 0, std::vector{1.0F, -INFINITY}) +
                          TensorRecord("attention_output_0", 1, std::vector{1.0F, NAN});
  EXPECT_THAT(AlertsOf(RunJson(dir.Write("events.out.tfevents.1", log))),
              ElementsAre("non_finite@1"));
}

TEST(VanishingGradient, FiresOnALayerFarBelowTheOthersOrOnAllLayers) {
  const Curves lagging = {{"grad_norm/fc1", Flat(1e-10)}, {"grad_norm/fc2", Flat(0.1)}};
  EXPECT_THAT(AlertsOn(lagging), ElementsAre("vanishing_gradient@20"));
  EXPECT_THAT(AlertsOn(lagging, 2000, 500), ElementsAre("vanishing_gradient@1000"));
  EXPECT_THAT(AlertsOn({{"loss", Flat(2.3)}, {"grad_norm", Flat(1e-9)}}),
              ElementsAre("vanishing_gradient@20"));
}

TEST(VanishingGradient, IsQuietOnItsLookAlikes) {
  const Curve fitting = [](int step) { return std::exp(-step / 20.0); };
  EXPECT_THAT(AlertsOn({{"loss", fitting}, {"grad_norm/fc1", fitting}, {"grad_norm/fc2", fitting}}),
              IsEmpty());
  for (const auto& [name, size] : {std::pair("grad_norm/conv.bias", 1e-10),
                                   {"grad_norm/frozen", 0},
                                   {"grad_norm/small", 1e-6}}) {
    EXPECT_THAT(AlertsOn({{name, Flat(size)}, {"grad_norm/head", Flat(0.1)}}), IsEmpty()) << name;
  }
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
