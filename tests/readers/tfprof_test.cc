#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>

#include "readers/discovery.h"
#include "tests/support/events.h"
#include "tests/support/harness.h"
#include "tests/support/profiles.h"
#include "tests/support/text_logs.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string Fixture(const std::string& name) {
  return ProjectPath("tests/fixtures/tfprof/" + name);
}
std::string EventFile() { return std::filesystem::directory_iterator(Fixture("events"))->path(); }

std::vector<std::string> Messages(const std::string& path) {
  return RunJson(path)["alerts"].Pluck("message");
}

// A length-prefixed protobuf field.
std::string Field(int number, const std::string& content) {
  std::string bytes(1, static_cast<char>(number << 3 | 2));
  size_t length = content.size();
  for (; length > 127; length >>= 7) bytes += static_cast<char>(length | 0x80);
  return bytes + static_cast<char>(length) + content;
}

TEST(Tfprof, ARunMetadataThatArrivesInPiecesIsReadToItsEnd) {
  const TempDir dir;
  const std::string path = dir.Write("run_meta_2", ReadFile(Fixture("text/run_meta_2")) +
                                                       std::string(50'000, '\n') + "not a field");
  const std::string whole = DumpWhen(path, {});
  EXPECT_THAT(whole, HasSubstr("it is cut off"));
  EXPECT_EQ(DumpWhen(path, {.most_bytes = 20'000, .seed = 1}), whole);
}

TEST(Tfprof, ScopesAgreeWithTfprofsOwnView) {
  for (const char* name : {"dumps", "dumps/profile_2", "events"}) {
    SCOPED_TRACE(name);
    const Json profile = ProfileJson(Fixture(name));
    EXPECT_THAT(profile["steps"].Pluck("step"), ElementsAre("1", "2"));
    std::istringstream lines(ReadFile(Fixture("scopes.txt")));
    std::string scope;
    int scopes = 0;
    for (double micros = 0, bytes = 0, flops = 0; lines >> scope >> micros >> bytes >> flops;) {
      const Json& row = RowNamed(profile["scopes"], scope);
      // tfprof rounds each node's mean down to a whole microsecond.
      EXPECT_NEAR(row["per_step"]["total_us"].number(), micros, row["count"].number() / 4) << scope;
      EXPECT_EQ(row["per_step"]["bytes"].number(), bytes) << scope;
      EXPECT_EQ(row["per_step"]["float_ops"].number(), flops) << scope;
      ++scopes;
    }
    EXPECT_EQ(scopes, 4);
    EXPECT_EQ(RowNamed(profile["scopes"], "conv")["parameters"], "72");
    EXPECT_EQ(RowNamed(profile["op_types"], "VarHandleOp")["parameters"], "120");
    EXPECT_THAT(profile["remarks"].Pluck("text"), Contains(HasSubstr("120 trainable parameters")));
  }
}

TEST(Tfprof, CodeViewPutsGradientsAtTheirForwardLine) {
  const Json profile = ProfileJson(Fixture("dumps"));
  // [8, 16] x [16, 3], and as much again for each of its two gradients.
  const Json& gradient = RowNamed(profile["code"], "train.py:22:model (gradient)");
  EXPECT_EQ(gradient["per_step"]["float_ops"].number(), 2 * 768);
  EXPECT_EQ(RowNamed(profile["code"], "train.py:22:model")["parameters"], "48");
  EXPECT_THAT(Cli({"profile", Fixture("dumps"), "--view", "code"}).out,
              HasSubstr("train.py:17:model"));
}

TEST(Tfprof, TextAndBinaryRunMetadataAgree) {
  const Json text = ProfileJson(Fixture("text"));
  const Json binary = ProfileJson(Fixture("binary"));
  for (const char* table : {"steps", "ops", "scopes"}) {
    EXPECT_EQ(text[table].text(), binary[table].text());
  }
  EXPECT_EQ(text["steps"][0]["step"], "2");
  EXPECT_EQ(text["steps"][0]["duration_us"].text(),
            ProfileJson(Fixture("events"))["steps"][1]["duration_us"].text());
  EXPECT_EQ(RowNamed(text["ops"], "MatMul")["count"], "2");
  EXPECT_EQ(RowNamed(text["op_types"], "MatMul")["float_ops"], "null");
}

TEST(Tfprof, AdvisersAreInformationOnly) {
  EXPECT_EQ(Cli({"run", Fixture("dumps")}).code, 0);
  EXPECT_THAT(Messages(Fixture("dumps")), Contains(HasSubstr("Batch normalisation is built from")));
  EXPECT_THAT(Messages(Fixture("dumps")), Contains(HasSubstr("of the time of all operations")));
  EXPECT_THAT(Messages(Fixture("dumps")), Not(Contains(HasSubstr("NHWC"))));
}

TEST(Tfprof, CountsAGpusKernelsOnce) {
  const std::string kernels = R"(
    node_stats { node_name: "a/Conv2D:Conv2D" all_start_micros: 1000 op_end_rel_micros: 10 }
    node_stats { node_name: 'a/Conv2D:Conv2D', all_start_micros: 1080; op_end_rel_micros: 20 } # 2nd
  )";
  const TempDir dir;
  const std::string path = dir.Write("run_meta_7", fmt::format(R"text(step_stats {{
    dev_stats {{ device: "/device:GPU:1/stream:all" {0} }}
    dev_stats {{ device: "/device:GPU:1/stream:14" {0} }}
    dev_stats < device: "/job:worker/replica:0/task:3/device:GPU:1"
      node_stats {{ node_name: "a/Conv\062D" all_start_micros: 990 op_end_rel_micros: 110
                    timeline_label: "a/Conv2D = " "Conv2D(x, w)" }} > }}
    partition_graphs {{ node {{ name: "a/Conv2D" op: "Conv2D" input: ["x", "w"]
      attr {{ key: "data_format" value {{ s: "NHWC" }} }} }} }})text",
                                                               kernels));
  const Json profile = ProfileJson(path);
  EXPECT_EQ(profile["devices"][0]["worker"], "worker/3");
  EXPECT_EQ(profile["devices"][0]["kernel_count"], "2");
  EXPECT_EQ(profile["devices"][0]["busy_us"], "30");
  EXPECT_EQ(RowNamed(profile["scopes"], "a")["total_us"], "140");
  EXPECT_THAT(Messages(path), Contains(HasSubstr("GPU 1 runs kernels for only 30%")));
  EXPECT_THAT(Messages(path), Contains(HasSubstr("NHWC")));
}

TEST(Tfprof, ReadsALargeRunMetadataBesideScalars) {
  const std::string padding = Field(15, std::string(100'000, 'x'));
  const std::string trace = ReadFile(Fixture("binary/trace_2.pb")) + padding;
  const TempDir dir;
  const std::string path = dir.Write("events.out.tfevents.1",
                                     VersionRecord() + Record(Field(4, padding)) +
                                         Record(Field(8, Field(1, "step_12") + Field(2, trace))) +
                                         ScalarRecord("loss", 13, 1));
  EXPECT_THAT(ProfileJson(path)["steps"].Pluck("step"), ElementsAre("12"));
  EXPECT_EQ(Dump(path, "loss").size(), 1);
}

TEST(Tfprof, MadeUpTimesInAnEventFileAreNoDamage) {
  const std::string run = Field(1, "conv") + "\x10\xff\xff\xff\xff\xff\xff\xff\x7f";
  const std::string trace = Field(1, Field(1, Field(1, "/device:CPU:0") + Field(2, run)));
  const TempDir dir;
  const Json report = RunJson(dir.Write(
      "events.out.tfevents.1", Record(Field(8, Field(2, trace))) + ScalarRecord("loss", 1, 1)));
  EXPECT_THAT(AlertsOf(report), IsEmpty());
  EXPECT_THAT(report["problems"].Pluck("message"), ElementsAre(HasSubstr("impossible time")));
}

TEST(Tfprof, ACutDumpIsReportedAndItsStepsComeFromTheNext) {
  const TempDir dir;
  dir.Write("profile_1", ReadFile(Fixture("dumps/profile_1")).substr(0, 30'000));
  dir.Write("profile_2", ReadFile(Fixture("dumps/profile_2")));
  EXPECT_THAT(ProblemsIn(dir.path()), ElementsAre(HasSubstr("cut off")));
  EXPECT_THAT(ProfileJson(dir.path())["steps"].Pluck("step"), ElementsAre("1", "2"));
}

TEST(Tfprof, BadTextIsRefusedWithItsLine) {
  const TempDir dir;
  const std::string start = "step_stats {\n dev_stats {\n";
  std::string deep = start;
  for (int i = 0; i < 100'000; ++i) deep += "a {";
  EXPECT_THAT(ProblemsIn(dir.Write("a", deep)), ElementsAre("line 3: it nests too deeply"));
  EXPECT_THAT(ProblemsIn(dir.Write("b", start + "device: \"/jo")),
              ElementsAre("line 3: it is cut off"));
  EXPECT_THAT(ProblemsIn(dir.Write("c", start + "node_stats { all_start_micros: x }}}")),
              ElementsAre("line 3: all_start_micros should be a whole number"));
}

// Shows this many bytes of each file, and never says that they are all.
class NeverComplete : public Storage {
 public:
  explicit NeverComplete(uint64_t most) : most_(most) {}
  std::unique_ptr<ByteSource> Open(const std::filesystem::path& path) const override {
    return std::make_unique<Bytes>(ReadFile(path).substr(0, most_));
  }

 private:
  class Bytes : public ByteSource {
   public:
    explicit Bytes(std::string bytes) : bytes_(std::move(bytes)) {}
    uint64_t size() const override { return bytes_.size(); }
    bool complete() const override { return false; }
    void ReadAt(uint64_t offset, std::span<char> into) const override {
      bytes_.copy(into.data(), into.size(), offset);
    }

   private:
    std::string bytes_;
  };

  uint64_t most_;
};

// The profiles that each file's reader gives in one turn, and in those that it asks for.
size_t ProfilesWhileGrowing(const std::string& path, uint64_t most_bytes = UINT64_MAX) {
  const Discovery found = Discover({{path}}, [](const std::string&, Origin&) { return false; });
  const NeverComplete storage(most_bytes);
  ThreadPool pool(1);
  SeriesTable series(nullptr);
  const ReadContext context{storage, pool, series};
  Batch batch;
  for (const StreamPlan& stream : found.runs.at(0).streams) {
    const auto reader = stream[0].open(context, stream[0].origin);
    do {
      reader->Read(1 << 20, batch);
    } while (std::exchange(batch.wants_another_look, false));
  }
  EXPECT_TRUE(batch.problems.empty());
  return batch.profiles.size();
}

TEST(Tfprof, WholeFilesAreReadWhileTheJobRunsAndCutOnesWait) {
  EXPECT_EQ(ProfilesWhileGrowing(Fixture("dumps")), 2);
  EXPECT_EQ(ProfilesWhileGrowing(Fixture("text")), 1);
  EXPECT_EQ(ProfilesWhileGrowing(Fixture("binary")), 1);
  EXPECT_EQ(ProfilesWhileGrowing(ProjectPath("tests/fixtures/smprofiler")), 3);
  // Some of these cuts fall between two nodes.
  for (uint64_t size = 0; size < 3000; ++size) {
    ASSERT_EQ(ProfilesWhileGrowing(Fixture("dumps/profile_1"), size), 0) << size;
  }
}

TEST(Tfprof, ReadsTheSameHoweverTheFilesArrive) {
  for (const std::string& path :
       {Fixture("dumps"), Fixture("text"), Fixture("binary"), EventFile()}) {
    EXPECT_EQ(ReportWhen(path, {2, 3000, 1}), ReportWhen(path, {})) << path;
    EXPECT_EQ(DumpWhen(path, {2, 3000, 1}), DumpWhen(path, {})) << path;
  }
}

}  // namespace
}  // namespace trainrules::testing
