#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/harness.h"
#include "tests/support/profiles.h"
#include "tests/support/text_logs.h"
#include "tests/support/traces.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

std::string Fixture(const std::string& name) {
  return ProjectPath("tests/fixtures/kineto/" + name);
}

Json ProfileOf(TraceWriter& trace) {
  const TempDir dir;
  return ProfileJson(dir.Write("trace.json", trace.Finish()));
}

// Three steps of 1,000 us, of which the loader takes 600.
TraceWriter InputBound() {
  TraceWriter trace;
  for (int step = 0; step < 3; ++step) {
    trace.Step(step, step * 1000, 1000);
    trace.Loader(step * 1000, 600);
    trace.Operation("aten::stack", step * 1000 + 100, 400);
    trace.Kernel("gemm", step * 1000 + 600, step * 1000 + 610, 380);
  }
  return trace;
}

TEST(Kineto, AgreesWithTorchsOwnTableOnTimesAndFloatOperations) {
  const Json profile = ProfileJson(Fixture("healthy"));
  std::istringstream lines(ReadFile(Fixture("healthy.txt")));
  int rows = 0;
  double count = 0;
  double total = 0;
  double self = 0;
  double flops = 0;
  for (std::string name; lines >> name >> count >> total >> self >> flops; ++rows) {
    const Json& row = RowNamed(profile["ops"], name);
    EXPECT_EQ(row["count"].number(), count) << name;
    EXPECT_NEAR(row["total_us"].number(), total, 0.1) << name;
    EXPECT_NEAR(row["self_us"].number(), self, 0.1) << name;
    EXPECT_EQ(row["float_ops"] == "null" ? 0 : row["float_ops"].number(), flops) << name;
  }
  EXPECT_EQ(rows, 5);
  EXPECT_THAT(profile["steps"].Pluck("step"), ElementsAre("2", "3", "4"));
  EXPECT_EQ(RowNamed(profile["ops"], "aten::stack")["bytes"].number(), 3 * 4 * 3 * 48 * 48 * 4);
  EXPECT_GT(profile["steps"][0]["peak_memory_bytes"].number(), 0);
  EXPECT_EQ(RowNamed(profile["scopes"], "forward")["count"], "3");
}

TEST(Kineto, ARealSlowLoaderIsNamedWithTheCodeToBlame) {
  const Json report = RunJson(Fixture("slow_loader"));
  ASSERT_THAT(AlertsOf(report), ElementsAre("input_bound@3"));
  EXPECT_THAT(report["alerts"][0]["message"].text(), HasSubstr("<built-in function sleep> ("));
  EXPECT_EQ(RuleOf(RunJson(Fixture("healthy")), "input_bound")["status"], "passed");
}

TEST(Kineto, TakesUnionsOverStreamsAndLeavesOutWhatIsNotWork) {
  TraceWriter trace(3);
  trace.Step(5, 0, 1000);
  trace.Loader(0, 150);
  trace.Kernel("gemm", 10, 100, 300);
  trace.Kernel("relu", 20, 200, 250, 8);
  trace.Kernel("ncclKernel_AllReduce", 30, 400, 200, 9);
  trace.Kernel("Memcpy HtoD (Pinned -> Device)", 40, 590, 50, 10, "gpu_memcpy");
  trace.Kernel("Memset (Device)", 50, 700, 5, 10, "Memset");
  trace.Event("cuda_sync", "Stream Sync", 0, 1000, R"("device": 0)", 7);
  trace.Event("gpu_user_annotation", "ProfilerStep#5", 100, 605, R"("device": 0)", 7);
  const Json profile = ProfileOf(trace);
  ASSERT_EQ(profile["steps"].size(), 1);
  const Json& step = profile["steps"][0];
  const std::map<std::string, double> expected = {
      {"busy_us", 545},          {"compute_us", 350},
      {"communication_us", 200}, {"exposed_communication_us", 150},
      {"copy_us", 45},           {"copy_to_device_us", 40},
      {"loader_us", 150},        {"input_wait_us", 100},
      {"kernel_count", 3},       {"kernel_median_us", 250},
      {"time_us", 1000},         {"worker", 3}};
  for (const auto& [key, value] : expected) EXPECT_EQ(step[key].number(), value) << key;
  EXPECT_NEAR(step["time"].number(), TraceWriter::kUnixStart + 0.001, 1e-5);
  EXPECT_EQ(profile["devices"][0]["span_us"].number(), 605);
  EXPECT_EQ(profile["devices"][0]["model"], "Made-up GPU");
}

TEST(Kineto, AHostThatRunsAheadKeepsItsKernelsAndHidesItsLoader) {
  TraceWriter trace;
  for (int step = 0; step < 3; ++step) {
    trace.Step(step, step * 100, 100);
    trace.Kernel("gemm", step * 100, step * 1000, 1000);
    trace.Loader(step * 100 + 10, 80);
  }
  const TempDir dir;
  const std::string path = dir.Write("trace.json", trace.Finish());
  const Json steps = ProfileJson(path)["steps"];
  ASSERT_EQ(steps.size(), 3);
  for (const Json& step : steps.items()) {
    EXPECT_EQ(step["duration_us"].number(), 100);
    EXPECT_EQ(step["time_us"].number(), 1000);
    EXPECT_EQ(step["kernel_count"].number(), 1);
    EXPECT_EQ(step["input_wait_us"].number(), 0);
  }
  EXPECT_THAT(AlertsOf(RunJson(path)), IsEmpty());
}

TEST(Kineto, AnIdleGpuIsFoldedUnderItsLoader) {
  const TempDir dir;
  dir.Write("trace.json", InputBound().Finish());
  const Json report = RunJson(dir.path());
  ASSERT_THAT(AlertsOf(report), UnorderedElementsAre("input_bound@1", "low_gpu_utilization@1"));
  const bool first = report["alerts"][0]["rule"] == "input_bound";
  const Json& cause = report["alerts"][first ? 0 : 1];
  EXPECT_EQ(report["alerts"][first ? 1 : 0]["caused_by"].text(), cause["id"].text());
  EXPECT_THAT(cause["message"].text(), AllOf(HasSubstr("60% of each step"),
                                             HasSubstr("most to blame: aten::stack (40%), ")));
}

TEST(Kineto, FindsTheStragglerAmongRanksInFilesOfTheirOwn) {
  const TempDir dir;
  for (int rank = 0; rank < 4; ++rank) {
    TraceWriter trace(rank);
    const double compute = rank == 2 ? 950 : 600;
    for (int step = 0; step < 4; ++step) {
      trace.Step(step, step * 1000, 1000);
      trace.Kernel("void ns::gemm<float, 4>(float*)", step * 1000, step * 1000, compute);
      trace.Kernel("ncclKernel", step * 1000 + 5, step * 1000 + compute, 1000 - compute);
    }
    dir.Write("traces/iteration_4/rank" + std::to_string(rank) + ".json", trace.Finish());
  }
  const Json report = RunJson(dir.path());
  ASSERT_THAT(report["alerts"].Pluck("rule"), ElementsAre("exposed_communication", "straggler"));
  const Json& straggler = report["alerts"][1];
  EXPECT_EQ(straggler["run"], ".");
  EXPECT_THAT(straggler["series"].Pluck("worker"), ElementsAre("2"));
  EXPECT_THAT(straggler["message"].text(), HasSubstr("most to blame: gemm (95%)"));
  EXPECT_EQ(report["alerts"][0]["caused_by"].text(), straggler["id"].text());
}

TEST(Kineto, AStumpOfALastStepIsListedAndNotCounted) {
  TraceWriter trace = InputBound();
  trace.Step(3, 3000, 20);
  const Json profile = ProfileOf(trace);
  EXPECT_THAT(profile["steps"].Pluck("counted"), ElementsAre("true", "true", "true", "false"));
  EXPECT_EQ(profile["mean_step"]["time_us"].number(), 1000);
  EXPECT_THAT(profile["problems"].Pluck("message"), ElementsAre(HasSubstr("during step 3")));
}

TEST(Kineto, LaunchesWithoutKernelsLeaveTheWaitUnknown) {
  TraceWriter trace;
  for (int step = 0; step < 3; ++step) {
    trace.Step(step, step * 1000, 1000);
    trace.Loader(step * 1000, 600);
    trace.Event("cuda_runtime", "cudaLaunchKernel", step * 1000 + 700, 5);
  }
  const TempDir dir;
  const Json report = RunJson(dir.Write("trace.json", trace.Finish()));
  EXPECT_EQ(RuleOf(report, "input_bound")["status"], "no_data");
  EXPECT_EQ(report["verdict"], "not_judged");
  EXPECT_THAT(report["problems"].Pluck("message"), ElementsAre(HasSubstr("has no kernels")));
}

TEST(Kineto, RepairsUnescapedNames) {
  const std::vector<std::string> names = {R"(C:\Users\new\train.py)", R"(say "hello", twice)",
                                          "two\nlines", R"(ends in \)", R"(of {"a": 1} too)"};
  TraceWriter trace;
  trace.Step(0, 0, 100);
  for (const std::string& name : names) trace.Operation(name, 0, 10);
  trace.Operation("not \xFF UTF-8", 0, 10);
  trace.Operation(R"(caf\u00e9 \"\ud83d\ude00\")", 0, 10);
  const TempDir dir;
  const std::string path = dir.Write("trace.json", trace.Finish());
  const Json profile = ProfileJson(path);
  for (const std::string& name : names) EXPECT_THAT(profile["ops"].Pluck("name"), Contains(name));
  EXPECT_THAT(profile["ops"].Pluck("name"), Contains("not \uFFFD UTF-8"));
  EXPECT_THAT(profile["ops"].Pluck("name"), Contains("café \"😀\""));
  EXPECT_THAT(profile["problems"].Pluck("kind"), ElementsAre("note"));
  EXPECT_THAT(profile["problems"][0]["message"].text(), HasSubstr("repaired 6 events"));
  EXPECT_TRUE(ReadsTheSameInAnySplit(path));
}

TEST(Kineto, CountsAndSkipsBrokenEvents) {
  TraceWriter trace(6);
  trace.Step(0, 0, 100);
  const std::vector<std::string> broken = {
      R"({"ph": "X", "name": "no times"})", R"({"ph": "X", "name": "torn)",
      R"({"ph": "X", "ts": 1e99, "dur": 1})", std::string(300, '\0'),
      R"({"ph": "X", "args": {"deep": )" + std::string(5000, '[')};
  for (const std::string& event : broken) {
    trace.Raw(event);
    trace.Operation("kept", 0, 10);
  }
  trace.Raw(R"({"ph": "X", "ts": ?})");
  const TempDir dir;
  const std::string path = dir.Write("trace.json", trace.Finish());
  const Json profile = ProfileJson(path);
  EXPECT_EQ(RowNamed(profile["ops"], "kept")["count"], "5");
  EXPECT_GT(profile["steps"][0]["time"].number(), 1e9);  // What follows the list was read.
  EXPECT_THAT(profile["problems"].Pluck("message"), ElementsAre(HasSubstr("skipped 6 events")));
  EXPECT_THAT(RunJson(path)["alerts"].Pluck("rule"), ElementsAre("damaged_input"));
  EXPECT_TRUE(ReadsTheSameInAnySplit(path));
}

TEST(Kineto, AnEventWithoutEndDoesNotFillMemory) {
  TraceWriter trace;
  trace.Raw(R"({"ph": "X", "name": ")" + std::string(17 << 20, 'a') + "\"}");
  trace.Operation("kept", 0, 10);
  const TempDir dir;
  const Json profile = ProfileJson(dir.Write("trace.json.gz", Gzipped(trace.Finish())));
  EXPECT_THAT(profile["ops"].Pluck("name"), ElementsAre("kept"));
  EXPECT_THAT(profile["problems"].Pluck("message"), Contains(HasSubstr("skipped 1 event")));
}

TEST(Kineto, ACutOffTraceIsDamageAndNoEvidenceOfIdleness) {
  const std::string whole = InputBound().Finish();
  const std::string packed = Gzipped(whole);
  const TempDir dir;
  for (const std::string& path :
       {dir.Write("a/trace.json", whole.substr(0, whole.size() - 200)),
        dir.Write("b/trace.json.gz", packed.substr(0, packed.size() - 40))}) {
    const Json report = RunJson(path);
    EXPECT_THAT(report["alerts"].Pluck("rule"), ElementsAre("damaged_input")) << path;
    EXPECT_THAT(report["problems"].Pluck("message"), Contains(HasSubstr("cut off")));
    // Of a cut-off gzip, ISA-L gives a byte more or less by how it arrives, which moves the offset.
    const auto samples = [&](const Arrival& arrival) {
      const std::string dump = DumpWhen(path, arrival);
      return dump.substr(0, dump.rfind('}'));
    };
    EXPECT_EQ(samples({1, 1, 1}), samples({}));
  }
  EXPECT_TRUE(ReadsTheSameInAnySplit(dir.path() + "/a"));
}

TEST(Kineto, WaitsForTheRestOfAGzipAndPassesOverUnfinishedFiles) {
  const TempDir dir;
  dir.Write("w.1.pt.trace.json.gz", Gzipped("\xEF\xBB\xBF" + InputBound().Finish()));
  dir.Write("w.2.pt.trace.json.tmp", InputBound().Take());
  EXPECT_THAT(ProblemsIn(dir.path()), IsEmpty());
  EXPECT_EQ(ProfileJson(dir.path())["step_count"], "3");
  EXPECT_TRUE(ReadsTheSameInAnySplit(dir.path()));
}

}  // namespace
}  // namespace trainrules::testing
