#include <dlfcn.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "collectors/cupti/duty_cycle.h"
#include "tests/support/harness.h"
#include "tests/support/outside_program.h"
#include "tests/support/profiles.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;
using Words = std::vector<std::string>;

// Injects the library into the trainers of tests/collectors/cupti.
class Cupti : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(programs_ / "cupti_trainer")) GTEST_SKIP() << "no CUDA toolkit was found";
  }

  // Returns what it printed.
  std::string Start(const Words& command, const Words& settings) {
    const std::string library = build_ / "bin/libtrainrules_cupti.so";
    Words words = {"env",
                   "-i",
                   "CUDA_INJECTION64_PATH=" + library,
                   "NVTX_INJECTION64_PATH=" + library,
                   "TRAINRULES_CUPTI_DIR=" + logs_,
                   "TRAINRULES_CUPTI_DUTY=1",
                   "TRAINRULES_CUPTI_WINDOW=0.05",
                   "TRAINRULES_CUPTI_LIBRARY=" + (programs_ / "libcuda.so.1").string()};
    words.insert(words.end(), settings.begin(), settings.end());
    words.insert(words.end(), command.begin(), command.end());
    OutsideProgram trainer(words);
    EXPECT_EQ(trainer.Wait(), 0) << trainer.output();
    return trainer.output();
  }

  std::string Train(const std::string& scene, const Words& settings = {}) {
    return Start({programs_ / "cupti_trainer", scene}, settings);
  }

  Words OfSteps(const std::string& key) const { return ProfileJson(logs_)["steps"].Pluck(key); }
  Words Alerts() const { return RunJson(logs_)["alerts"].Pluck("rule"); }
  double Last(const std::string& series) const {
    return Dump(logs_, series).back()["value"].number();
  }
  Words Problems() const { return RunJson(logs_)["problems"].Pluck("message"); }

  const fs::path build_ = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  const fs::path programs_ = build_ / "test-cupti";
  const TempDir dir_;
  std::string logs_ = dir_.path() + "/new/logs";
};

TEST_F(Cupti, DecodesEveryKindOfWorkThroughTheRealWalker) {
  EXPECT_EQ(Train("every-kind-of-work", {"RANK=3"}), "");
  const Json profile = ProfileJson(logs_);
  EXPECT_THAT(profile["steps"].Pluck("step"), ElementsAre("1", "1", "2", "2", "3", "3"));
  EXPECT_THAT(profile["steps"].Pluck("worker"), Each("3"));
  const Json& step = profile["steps"][4];
  for (const auto& [key, value] : std::map<std::string, double>{{"device", 0},
                                                                {"time_us", 10'000},
                                                                {"duration_us", 10'000},
                                                                {"busy_us", 5805},
                                                                {"compute_us", 4005},
                                                                {"communication_us", 5005},
                                                                {"exposed_communication_us", 1000},
                                                                {"copy_us", 800},
                                                                {"copy_to_device_us", 500},
                                                                {"loader_us", 2000},
                                                                {"input_wait_us", 2000},
                                                                {"kernel_count", 4},
                                                                {"kernel_median_us", 3500}}) {
    EXPECT_EQ(step[key].number(), value) << key;
  }
  EXPECT_EQ(profile["steps"][5]["busy_us"], "700");
  const Json& gemm = RowNamed(profile["kernels"], "void blas::gemm<float>(float*)");
  EXPECT_EQ(gemm["count"], "6");
  EXPECT_EQ(gemm["per_step"]["total_us"], "4700");
  EXPECT_THAT(
      profile["kernels"].Pluck("name"),
      AllOf(IsSupersetOf({"Memcpy HtoD", "Memcpy DtoH", "Memcpy PtoP", "Memset"}), SizeIs(8)));
  EXPECT_EQ(Dump(logs_, "profile/top/kernels")[0]["label"], "gemm");
  EXPECT_EQ(Last("profile/top/collectives"), 0.5005);
  EXPECT_EQ(Last("profile/top/short_kernels"), 0.25);
  EXPECT_THAT(Problems(), IsEmpty());
}

TEST_F(Cupti, WorkBelongsToTheStepThatLaunchedIt) {
  Train("host-ahead");
  const Json steps = ProfileJson(logs_)["steps"];
  ASSERT_EQ(steps.size(), 11);
  for (const Json& step : steps.items()) {
    const double kernels = step["step"].number() + 1;
    EXPECT_EQ(step["kernel_count"].number(), kernels);
    EXPECT_EQ(step["time_us"].number(), 1000 * kernels);
    EXPECT_EQ(step["duration_us"], "10");
    EXPECT_EQ(step["loader_us"], "10");
    EXPECT_EQ(step["input_wait_us"], "0");
  }
}

TEST_F(Cupti, WithoutNumbersOfCallsWorkBelongsToTheStepThatItStartsIn) {
  EXPECT_EQ(Train("starved", {"FAKE_GPU_FAIL=cuptiEnableCallback"}), "");
  EXPECT_THAT(OfSteps("busy_us"), AllOf(SizeIs(19), Each("1000")));
  EXPECT_THAT(OfSteps("time_us"), Each("4000"));
}

TEST_F(Cupti, TakesEveryKindOfMarkFromRealNvtx) {
  Train("every-kind-of-mark");
  EXPECT_THAT(OfSteps("step"), ElementsAre("1", "10", "11", "20", "30", "40", "50", "51"));
  EXPECT_THAT(OfSteps("kernel_count"), ElementsAre("1", "1", "5", "2", "1", "1", "2", "1"));
  EXPECT_THAT(OfSteps("input_wait_us"), Each("null"));
}

TEST_F(Cupti, AnyRangeCanBeNamedAsTheStep) {
  Train("starved", {"TRAINRULES_CUPTI_STEP=DataLoader"});
  // The first has no start, and the second no earlier work to show that the GPU was free.
  EXPECT_THAT(OfSteps("time_us"), AllOf(SizeIs(18), Each("4000")));
  EXPECT_THAT(OfSteps("loader_us"), Each("null"));
}

TEST_F(Cupti, TheRulesOfProfilesJudgeIt) {
  for (const auto& [scene, rules] :
       std::map<std::string, Words>{{"saturated", {}},
                                    {"starved", {"input_bound", "low_gpu_utilization"}},
                                    {"small-kernels", {"small_kernels", "low_gpu_utilization"}}}) {
    logs_ = dir_.path() + "/" + scene;
    Train(scene);
    EXPECT_THAT(Alerts(), ::testing::UnorderedElementsAreArray(rules)) << scene;
    EXPECT_NE(RuleOf(RunJson(logs_), "small_kernels")["status"], "no_data");
  }
}

TEST_F(Cupti, RulesExecInjectsItAndJudgesItsLog) {
  OutsideProgram exec({"env", "-i",
                       "TRAINRULES_CUPTI_LIBRARY=" + (programs_ / "libcuda.so.1").string(),
                       build_ / "bin/rules", "exec", "--cupti", "--state", dir_.path() + "/state",
                       "--", programs_ / "cupti_trainer", "starved"});
  EXPECT_EQ(exec.Wait(), 1);
  EXPECT_THAT(exec.output(), HasSubstr("75% of each step waits for the data loader"));
}

TEST_F(Cupti, WithoutMarksItMeasuresSlicesOfTime) {
  Train("unmarked");
  const Json profile = ProfileJson(logs_);
  EXPECT_THAT(profile["steps"].Pluck("step"), Each("null"));
  for (const Json& slice : profile["steps"].items()) {
    EXPECT_EQ(slice["time_us"].number(), 4 * slice["busy_us"].number());
  }
  EXPECT_THAT(Alerts(), ElementsAre("low_gpu_utilization"));
}

TEST_F(Cupti, RestsBetweenWindowsAndMeasuresOnlyWholeSteps) {
  EXPECT_EQ(Train("rests", {"TRAINRULES_CUPTI_DUTY=0.25"}), "");
  EXPECT_THAT(OfSteps("kernel_count"), AllOf(Not(IsEmpty()), Each("2")));
  EXPECT_THAT(OfSteps("time_us"), Each("1000"));
  const Words steps = OfSteps("step");
  const auto is_gap = [](const auto& a, const auto& b) { return std::stoi(b) > std::stoi(a) + 1; };
  EXPECT_NE(std::ranges::adjacent_find(steps, is_gap), steps.end());
  EXPECT_EQ(Last("cupti/dropped_records"), 0);
  const std::vector<Json> kernel_times = Dump(logs_, "profile/kernel_time");
  EXPECT_GE(kernel_times.size(), 3);
  for (const Json& time : kernel_times) EXPECT_DOUBLE_EQ(time["value"].number(), 0.001);
}

TEST_F(Cupti, PublishesDropsAndLeavesTheirStepOut) {
  Train("drops");
  EXPECT_THAT(OfSteps("step"), ElementsAre("1", "2", "3", "5", "6", "7"));
  EXPECT_EQ(Last("cupti/dropped_records"), 7);
  EXPECT_EQ(Last("cupti/skipped_steps"), 1);
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("records were lost")));
}

TEST_F(Cupti, LendsOnlySoManyBuffers) {
  EXPECT_EQ(Train("many-buffers", {"FAKE_GPU_VERSION=27"}), "at most 256 buffers\n");
  EXPECT_GE(Last("cupti/dropped_records"), 300 - 256);
  EXPECT_LE(Last("cupti/records"), 256);
}

TEST_F(Cupti, NeverRefusesABufferToACuptiThatWouldCrash) {
  EXPECT_EQ(Train("many-buffers", {"FAKE_GPU_VERSION=26"}), "over 256 buffers\n");
  EXPECT_EQ(Last("cupti/records"), 300);
}

TEST_F(Cupti, KeepsOnlySoManyNamesAndWritesThemAsJson) {
  Train("many-names");
  EXPECT_NO_THROW(Json::ParseLines(ReadFile(fs::directory_iterator(logs_)->path())));
  const Json kernels = ProfileJson(logs_)["kernels"];
  EXPECT_EQ(kernels.size(), 20'000);
  EXPECT_EQ(RowNamed(kernels, "(other kernels)")["count"], "102");
  EXPECT_EQ(RowNamed(kernels, "quote\" back\\slash ? ? é")["count"], "1");
}

TEST_F(Cupti, AKernelThatHangsShowsInTheHeartbeatAndIsNotIdleTime) {
  Train("hangs");
  EXPECT_THAT(OfSteps("step"), ElementsAre("1", "2", "3"));
  const std::vector<Json> pending = Dump(logs_, "cupti/pending");
  EXPECT_GT(pending[pending.size() - 2]["value"].number(), 0.05);
  EXPECT_EQ(Last("cupti/dropped_records"), 2);
  EXPECT_EQ(Last("cupti/skipped_steps"), 2);
}

TEST_F(Cupti, AForkedChildDoesNothing) {
  EXPECT_EQ(Train("forks"), "");
  EXPECT_EQ(ProfileJson(logs_)["sources"].size(), 1);
  EXPECT_THAT(OfSteps("step"), ElementsAre("1", "2", "3", "4", "5", "6", "7", "8", "9"));
}

TEST_F(Cupti, StepsBackWhenAnotherProfilerTakesOver) {
  EXPECT_EQ(Train("taken-over"),
            "trainrules: CUPTI tracing is off: another profiler, such as torch.profiler, has taken "
            "CUPTI over\nunsubscribed\n");
  EXPECT_THAT(OfSteps("step"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("taken CUPTI over")));
}

TEST_F(Cupti, WarnsWhenRecordsStopAndAnOlderCuptiCannotTellWhy) {
  EXPECT_THAT(Train("taken-over", {"FAKE_GPU_FAIL=cuptiActivityEnableDriverApi"}),
              StartsWith("trainrules: steps go on, but CUPTI reports no work"));
  EXPECT_THAT(OfSteps("step"), ElementsAre("1", "2", "3"));
}

TEST_F(Cupti, SaysOnceWhyItStaysOff) {
  for (const auto& [setting, reason] : std::map<std::string, std::string>{
           {"FAKE_GPU_FAIL=cuptiSubscribe", "another profiler or debugger is using CUPTI"},
           {"FAKE_GPU_FAIL=cuptiActivityRegisterCallbacks",
            "Callbacks failed with CUPTI_ERROR_UNKNOWN"},
           {"FAKE_GPU_FAIL=cuptiActivityEnable", "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"},
           {"FAKE_GPU_VERSION=17", "version 17, and only those of CUDA 11.8 to 13"},
           {"FAKE_GPU_VERSION=140000", "version 140000"},
           {"TRAINRULES_CUPTI_LIBRARY=/missing.so", "cannot load libcupti: /missing.so"},
           {"TRAINRULES_CUPTI_LIBRARY=libm.so.6", "has no cuptiGetVersion"},
           {"TRAINRULES_CUPTI_DUTY=10%", "TRAINRULES_CUPTI_DUTY cannot be '10%'"},
           {"TRAINRULES_CUPTI_DUTY=nan", "give a share from 0.001 to 1"},
           {"TRAINRULES_CUPTI_WINDOW=0", "TRAINRULES_CUPTI_WINDOW cannot be '0'"},
           {"TRAINRULES_CUPTI_DIR=", "set TRAINRULES_CUPTI_DIR"},
           {"TRAINRULES_CUPTI_DIR=" + dir_.Write("file", ""), "Not a directory"}}) {
    const std::string output = Train("is-left-alone", {setting});
    EXPECT_THAT(output, AllOf(StartsWith("trainrules: CUPTI tracing is off: "), HasSubstr(reason),
                              Contains('\n').Times(1)))
        << setting;
  }
  EXPECT_THAT(Problems(), AllOf(SizeIs(10), Each(HasSubstr("tracing is off"))));
}

TEST_F(Cupti, TheRealLibraryWithNoDriverLetsTheTrainerGoOn) {
  if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP() << "this machine has a driver";
  EXPECT_EQ(Start({programs_ / "cupti_driverless_trainer"}, {"TRAINRULES_CUPTI_LIBRARY="}),
            "trainrules: CUPTI tracing is off: cuptiSubscribe failed with CUPTI_ERROR_UNKNOWN, as "
            "no NVIDIA driver is loaded\n");
  EXPECT_EQ(Cli({"run", logs_}).code, 3);
}

TEST_F(Cupti, AFullDiskEndsTracingAndNotTheTrainer) {
  EXPECT_THAT(Train("fills-the-disk"),
              AllOf(HasSubstr("tracing is off: cannot write " + logs_), Contains('\n').Times(1)));
  EXPECT_EQ(fs::directory_iterator(logs_)->file_size(), 2000);
  EXPECT_THAT(Alerts(), IsEmpty());
}

TEST_F(Cupti, TheExitDoesNotWaitForAFrozenCupti) {
  EXPECT_EQ(Train("cupti-freezes"), "");
  EXPECT_THAT(OfSteps("step"), ElementsAre("1", "2", "3"));
}

TEST_F(Cupti, StepsAreOnDiskWhenTheTrainerDies) {
  Train("dies");
  EXPECT_THAT(OfSteps("step"), ElementsAre("1", "2", "3"));
}

TEST_F(Cupti, TheCheckOfTestGpuTellsAWrongLog) {
  Train("starved");
  const auto check = [&](int kernels, int event_us, const std::string& least_steps,
                         const std::string& most_busy) {
    std::string printed;
    for (int step = 0; step < 20; ++step) {
      printed += fmt::format("step {} kernels {} event_us {}\n", step, kernels, event_us);
    }
    return OutsideProgram({"awk", "-v", "least_steps=" + least_steps, "-v", "least_busy=0", "-v",
                           "most_busy=" + most_busy, "-f",
                           ProjectPath("tools/compare_cupti_log.awk"),
                           dir_.Write("printed", printed), fs::directory_iterator(logs_)->path()})
        .Wait();
  };
  EXPECT_EQ(check(1, 1040, "19", "0.3"), 0);
  EXPECT_EQ(check(1, 1060, "19", "0.3"), 1);
  EXPECT_EQ(check(1, 940, "19", "0.3"), 1);
  EXPECT_EQ(check(2, 1000, "19", "0.3"), 1);
  EXPECT_EQ(check(1, 1000, "20", "0.3"), 1);
  EXPECT_EQ(check(1, 1000, "19", "0.2"), 1);
}

TEST(CuptiDutyCycle, AWindowHoldsAFewWholeSteps) {
  const cupti::DutyCycle cycle({});
  EXPECT_FALSE(cycle.IsOverWithSteps(1.9, 20, 0.1));
  EXPECT_TRUE(cycle.IsOverWithSteps(2, 20, 0.1));
  EXPECT_TRUE(cycle.IsOverWithSteps(0.1, 100, 0.001));
  EXPECT_FALSE(cycle.IsOverWithSteps(110, 3, 30));
  EXPECT_TRUE(cycle.IsOverWithSteps(120, 4, 30));
  EXPECT_TRUE(cycle.IsOverWithSteps(2, 0, 0.1)) << "an evaluation";
  EXPECT_FALSE(cycle.IsOverWithSteps(59, 1, kUnknown));
  EXPECT_TRUE(cycle.IsOverWithSteps(60, 1, kUnknown));
  EXPECT_FALSE(cupti::DutyCycle({.duty = 1}).IsOverWithSteps(1e6, 1000, 1));
}

TEST(CuptiDutyCycle, RanksStartTogetherAndRestLongerAfterALongWindow) {
  const cupti::DutyCycle cycle({});
  EXPECT_EQ(cycle.NextStart(1'600'000'002, 2), 1'600'000'020);
  EXPECT_EQ(cycle.NextStart(1'600'000'002.7, 2.7), 1'600'000'020);
  EXPECT_EQ(cycle.NextStart(1'600'000'120, 120), 1'600'001'280);
}

}  // namespace
}  // namespace trainrules::testing
