#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/harness.h"
#include "tests/support/profiles.h"
#include "tests/support/text_logs.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Fixture(const std::string& name) {
  return ProjectPath("tests/fixtures/tf_profile/" + name);
}

// One of the files of the capture that TensorFlow 2.4 wrote.
std::string OldFile(const std::string& name) {
  return fs::directory_iterator(Fixture("old_slow_input/plugins/profile"))->path() / name;
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}
std::string Number(uint64_t field, uint64_t value) { return Varint(field << 3) + Varint(value); }
std::string Bytes(uint64_t field, const std::string& bytes) {
  return Varint(field << 3 | 2) + Varint(bytes.size()) + bytes;
}

// The fixtures come from a CPU, so the planes of GPUs and TPUs are made up.
class Plane {
 public:
  explicit Plane(const std::string& name) : bytes_(Bytes(2, name)) {}

  std::string Event(const std::string& name, uint64_t start_us, uint64_t length_us,
                    const std::string& stat = "", uint64_t value = 0) {
    const std::string stats =
        stat.empty() ? "" : Bytes(4, Number(1, Name(5, stat)) + Number(4, value));
    return Bytes(4, Number(1, Name(4, name)) + Number(2, start_us * 1'000'000) +
                        Number(3, length_us * 1'000'000) + stats);
  }
  void Line(const std::string& name, const std::string& events) {
    bytes_ += Bytes(3, Bytes(2, name) + events);
  }
  std::string Finish() const { return Bytes(1, bytes_ + tables_); }

 private:
  uint64_t Name(uint64_t table, const std::string& name) {
    ++names_;
    tables_ += Bytes(table, Number(1, names_) + Bytes(2, Bytes(2, name)));
    return names_;
  }

  std::string bytes_;
  std::string tables_;
  uint64_t names_ = 0;
};

TEST(TfProfile, ARealSlowPipelineIsNamedAndAFastOnePasses) {
  const Json report = RunJson(Fixture("slow_input"));
  ASSERT_THAT(AlertsOf(report), ElementsAre("input_bound@11"));
  EXPECT_EQ(report["alerts"][0]["run"], ".");
  EXPECT_THAT(report["alerts"][0]["message"].text(),
              ContainsRegex("most to blame: .*Iterator::[A-Za-z:]*Map"));
  EXPECT_EQ(RuleOf(RunJson(Fixture("healthy")), "input_bound")["status"], "passed");

  const Json profile = ProfileJson(Fixture("slow_input"));
  EXPECT_THAT(profile["steps"].Pluck("step"), ElementsAre("10", "11", "12", "13", "14"));
  EXPECT_EQ(profile["steps"][0]["worker"], "host");
  EXPECT_GT(profile["steps"][0]["time"].number(), 1.7e9);
  EXPECT_NEAR(5 * profile["mean_step"]["input_wait_us"].number(),
              RowNamed(profile["ops"], "IteratorGetNextOp::DoCompute")["total_us"].number(), 1);
  EXPECT_EQ(RowNamed(profile["scopes"], "model/dense")["total_us"].text(),
            RowNamed(profile["scopes"], "model")["total_us"].text());
  EXPECT_EQ(RowNamed(profile["op_types"], "Sum")["count"], "5");
  EXPECT_EQ(ReportWhen(Fixture("slow_input"), {2, 900, 1}), ReportWhen(Fixture("slow_input"), {}));
}

TEST(TfProfile, TheOlderFilesAreOneCapture) {
  const std::string folder = Fixture("old_slow_input");
  const Json all = ProfileJson(folder);
  EXPECT_EQ(all["step_count"], "5");
  EXPECT_THAT(all["remarks"].Pluck("text"), Contains(HasSubstr("verdict was \"host\"")));
  EXPECT_THAT(ProblemsIn(folder), IsEmpty());
  EXPECT_EQ(ReportWhen(folder, {2, 900, 1}), ReportWhen(folder, {}));
  const Json named =
      Json::Parse(Cli({"profile", OldFile("host.kernel_stats.pb"), OldFile("host.trace.json.gz"),
                       OldFile("host.xplane.pb"), "--format", "json"})
                      .out);
  EXPECT_EQ(named["step_count"], "5");
}

TEST(TfProfile, EachOlderFileAloneGivesTheWaitThatTheXPlaneDoes) {
  const Json all = ProfileJson(Fixture("old_slow_input"));
  for (const std::string name :
       {"host.trace.json.gz", "host.input_pipeline.pb", "host.overview_page.pb"}) {
    const TempDir dir;
    dir.Write(name, ReadFile(OldFile(name)));
    const Json alone = ProfileJson(dir.path());
    ASSERT_GE(alone["steps"].size(), 3) << name;
    // TensorFlow's summaries leave out the first and the last step.
    const Json& middle = alone["steps"][alone["steps"].size() / 2];
    EXPECT_NEAR(middle["input_wait_us"].number(), all["steps"][2]["input_wait_us"].number(), 1)
        << name;
    EXPECT_THAT(RunJson(dir.path())["alerts"].Pluck("rule"), ElementsAre("input_bound")) << name;
    EXPECT_EQ(ReportWhen(dir.path(), {1, 500, 2}), ReportWhen(dir.path(), {})) << name;
  }
  const TempDir dir;
  dir.Write("host.tensorflow_stats.pb", ReadFile(OldFile("host.tensorflow_stats.pb")));
  EXPECT_NEAR(RowNamed(ProfileJson(dir.path())["op_types"], "Sum")["total_us"].number(),
              RowNamed(all["op_types"], "Sum")["total_us"].number(), 1);
}

TEST(TfProfile, CountsAGpusStreamsAndNotTheLinesThatRepeatThem) {
  Plane gpu("/device:GPU:3");
  gpu.Line("Stream #7(Compute)", gpu.Event("gemm", 300, 400, "kernel_details") +
                                     gpu.Event("ncclAllReduce", 700, 100, "kernel_details"));
  gpu.Line("Stream #8", gpu.Event("MemcpyH2D", 250, 50, "memcpy_details"));
  gpu.Line("TensorFlow Ops", gpu.Event("dense/MatMul:MatMul", 0, 1000));
  Plane host("/host:CPU");
  host.Line("main",
            host.Event("train", 0, 1000, "step_num", 7) + host.Event("IteratorGetNext", 0, 350));
  const TempDir dir;
  const Json profile =
      ProfileJson(dir.Write("capture", gpu.Finish() + host.Finish() + Bytes(4, "node")));
  const Json& step = profile["steps"][0];
  EXPECT_EQ(step["worker"], "node");
  const std::map<std::string, double> expected = {
      {"device", 3},          {"step", 7},         {"busy_us", 550},         {"compute_us", 400},
      {"input_wait_us", 250}, {"kernel_count", 2}, {"copy_to_device_us", 50}};
  for (const auto& [key, value] : expected) EXPECT_EQ(step[key].number(), value) << key;
}

TEST(TfProfile, TakesATpusStepsFromTheDevice) {
  Plane tpu("/device:TPU:0");
  tpu.Line("Steps", tpu.Event("12", 0, 1000));
  tpu.Line("XLA Modules", tpu.Event("jit_step", 0, 1000));
  tpu.Line("XLA Ops", tpu.Event("%fusion.1 = f32[8] fusion(%all-reduce.2)", 0, 600) +
                          tpu.Event("%all-reduce.3 = f32[8] all-reduce(%fusion.1)", 600, 300));
  const TempDir dir;
  const Json step = ProfileJson(dir.Write("a.b.xplane.pb", tpu.Finish()))["steps"][0];
  EXPECT_EQ(step["worker"], "a.b");
  EXPECT_EQ(step["step"], "12");
  EXPECT_EQ(step["compute_us"].number(), 600);
  EXPECT_EQ(step["exposed_communication_us"].number(), 300);
}

TEST(TfProfile, ADevicesOwnStepIsNoIdleStepOfAnother) {
  std::string planes;
  for (const uint64_t device : {0, 1}) {
    Plane gpu("/device:GPU:" + std::to_string(device));
    gpu.Line("Steps", gpu.Event("0", device * 5000, 1000));
    gpu.Line("Stream #7", gpu.Event("gemm", device * 5000, 900, "kernel_details"));
    planes += gpu.Finish();
  }
  const TempDir dir;
  const Json profile = ProfileJson(dir.Write("h.xplane.pb", planes));
  EXPECT_THAT(profile["steps"].Pluck("busy_us"), ElementsAre("900", "900"));
  EXPECT_EQ(profile["step_count"], "1");
}

TEST(TfProfile, ReadsEachOperationOfTensorFlow1Once) {
  const auto device = [](uint64_t id, const std::string& name) {
    return Bytes(1, Number(1, id) + Bytes(2, Bytes(1, name)));
  };
  const auto event = [](uint64_t id, const std::string& name) {
    return Bytes(4, Number(1, id) + Bytes(3, name) + Number(10, 5'000'000));
  };
  const TempDir dir;
  dir.Write("local.trace", device(0, "/job:localhost/replica:0/task:0/device:CPU:0") +
                               device(1, "/host:CPU") + event(0, "Mul") + event(1, "Mul:Mul"));
  const Json profile = ProfileJson(dir.path());
  EXPECT_THAT(profile["ops"].Pluck("name"), ElementsAre("Mul:Mul"));
  EXPECT_EQ(RowNamed(profile["op_types"], "Mul")["total_us"].number(), 5);
}

TEST(TfProfile, AnUnresolvedOrCutOffPartLosesOnlyItself) {
  Plane host("/host:CPU");
  host.Line("main", Bytes(4, Number(1, 99)) + Bytes(4, "\xFF") + host.Event("kept", 0, 5));
  const TempDir dir;
  const Json profile =
      ProfileJson(dir.Write("h.xplane.pb", host.Finish() + host.Finish().substr(0, 9)));
  EXPECT_THAT(profile["ops"].Pluck("name"), ElementsAre("kept"));
  EXPECT_THAT(profile["problems"].Pluck("message"),
              ElementsAre(HasSubstr("skipped 2 events"), HasSubstr("cut off")));
}

TEST(TfProfile, SurvivesAnyDamagedByte) {
  for (const std::string name :
       {"host.xplane.pb", "host.overview_page.pb", "host.tensorflow_stats.pb"}) {
    const std::string whole = ReadFile(OldFile(name));
    const TempDir dir;
    for (size_t at = 0; at < whole.size(); at += whole.size() / 25) {
      std::string damaged = whole;
      damaged[at] = static_cast<char>(~damaged[at]);
      EXPECT_TRUE(ProfileJson(dir.Write(name, damaged)).Has("steps")) << name << " at " << at;
    }
  }
}

}  // namespace
}  // namespace trainrules::testing
