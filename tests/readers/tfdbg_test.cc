#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "readers/tfevents/framing.h"
#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string kStem = "tfdbg_events.1700000000.host.";
const std::string kCpu = "/job:localhost/replica:0/task:0/device:CPU:";
const std::vector<std::string> kParts = {"metadata", "source_files", "stack_frames",
                                         "graphs",   "execution",    "graph_execution_traces"};

std::string Fixture(const std::string& name) { return ProjectPath("tests/fixtures/tfdbg/" + name); }
std::string PartOf(const std::string& name, const std::string& part) {
  return ReadFile(Fixture(name) + "/" + kStem + part);
}

// Copies a fixture, with these parts empty.
void Copy(const std::string& name, const TempDir& dir, const std::vector<std::string>& emptied = {},
          const std::string& stem = kStem) {
  for (const std::string& part : kParts) {
    dir.Write(stem + part, std::ranges::count(emptied, part) > 0 ? "" : PartOf(name, part));
  }
}

Json FirstCritical(const Json& report) {
  for (const Json& alert : report["alerts"].items()) {
    if (alert["severity"] == "critical") return alert;
  }
  throw std::out_of_range("no critical alert in " + report.text());
}

Json OriginIn(const std::string& path) { return FirstCritical(RunJson(path))["context"]["origin"]; }

void ExpectTheSameInAnySplit(const std::string& path) {
  for (uint64_t seed = 0; seed < 3; ++seed) {
    const Arrival arrival{1 + seed, uint64_t{200} << 2 * seed, seed};
    EXPECT_EQ(ReportWhen(path, arrival), ReportWhen(path, {})) << path;
    EXPECT_EQ(DumpWhen(path, arrival), DumpWhen(path, {})) << path;
  }
}

TEST(Tfdbg, NamesTheFirstBadOpInEveryModeThatStoresValues) {
  for (const char* mode : {"curt_health", "concise_health", "full_health", "full_tensor"}) {
    SCOPED_TRACE(mode);
    const Json eager = OriginIn(Fixture(mode));
    EXPECT_EQ(eager["op_type"], "RealDiv");
    EXPECT_EQ(eager["op_name"], "null");
    EXPECT_EQ(eager["device"], kCpu + "0");
    EXPECT_EQ(eager["file"], "train.py");
    EXPECT_EQ(eager["line"], "19");
    EXPECT_EQ(eager["source_line"], "return x / tf.reduce_min(x)");
    EXPECT_THAT(eager["stack"].Pluck("function"),
                ElementsAre("<module>", "two_faults", "normalise"));

    const TempDir dir;
    Copy(mode, dir, {"execution"});
    const Json graph = OriginIn(dir.path());
    EXPECT_EQ(graph["op_name"], "Log");
    EXPECT_EQ(graph["source_line"], "return tf.reduce_sum(tf.math.log(x) * x)");
  }
}

TEST(Tfdbg, ShowsTheStackOnTheTerminal) {
  const CliResult result = Cli({"run", Fixture("full_health")});
  EXPECT_EQ(result.code, 1);
  EXPECT_THAT(result.out, HasSubstr("origin    RealDiv on " + kCpu + "0\n"));
  EXPECT_THAT(result.out, HasSubstr("/job/train.py:19 in normalise\n"
                                    "              return x / tf.reduce_min(x)\n"));
}

TEST(Tfdbg, CannotTellWithoutValues) {
  for (const char* mode : {"no_tensor", "shape"}) {
    const Json report = RunJson(Fixture(mode));
    EXPECT_EQ(report["verdict"], "not_judged");
    EXPECT_EQ(RuleOf(report, "non_finite")["status"], "no_data");
    EXPECT_THAT(report["problems"].Pluck("message"),
                Contains(HasSubstr("pass tensor_debug_mode=\"FULL_HEALTH\"")));
  }
}

TEST(Tfdbg, GivesWhatEachModeKnows) {
  // [[0, 1, 2], [3, 4, 5]] / 0
  const auto quotient = [](const char* mode) {
    return Dump(Fixture(mode), "eager/RealDiv:0").at(0);
  };
  EXPECT_EQ(quotient("curt_health")["finite"], "false");
  EXPECT_FALSE(quotient("curt_health").Has("nan_count"));
  for (const char* mode : {"concise_health", "full_health", "full_tensor"}) {
    EXPECT_EQ(quotient(mode)["count"], "6");
    EXPECT_EQ(quotient(mode)["nan_count"], "1");
    EXPECT_EQ(quotient(mode)["inf_count"], "5");
  }
  EXPECT_EQ(quotient("full_health")["dtype"], "float32");
  EXPECT_EQ(Dump(Fixture("full_health"), "entropy/Log:0").at(0)["zero_count"], "1");
  EXPECT_EQ(quotient("shape")["shape"], "[2,3]");
  EXPECT_FALSE(quotient("shape").Has("finite"));
  EXPECT_FALSE(quotient("no_tensor").Has("count"));
}

TEST(Tfdbg, ReducesALargeTensorOnASecondDevice) {
  const Json origin = OriginIn(Fixture("two_devices"));
  EXPECT_EQ(origin["op_type"], "Xlogy");
  EXPECT_EQ(origin["device"], kCpu + "1");
  const Json output = Dump(Fixture("two_devices"), "step/Xlogy:0").at(0);
  EXPECT_EQ(output["inf_count"], "4500");
  EXPECT_EQ(output["zero_count"], "4500");
}

TEST(Tfdbg, CountsOpsAsTensorFlowsReaderDoes) {
  for (const std::string name : {"full_health", "two_devices"}) {
    const Json inventory = Json::Parse(Cli({"inspect", Fixture(name), "--format", "json"}).out);
    std::string lines;
    for (const Json& row : inventory["executed_ops"].items()) {
      lines +=
          row["device"].text() + " " + row["op_type"].text() + " " + row["count"].text() + "\n";
    }
    EXPECT_EQ(lines, ReadFile(Fixture(name + ".txt")));
  }
  EXPECT_THAT(Cli({"inspect", Fixture("two_devices")}).out, HasSubstr("Xlogy ×1"));
}

TEST(Tfdbg, AMaskPagesNobody) {
  const Json report = RunJson(Fixture("mask"));
  EXPECT_EQ(report["verdict"], "passed");
  EXPECT_THAT(report["alerts"].Pluck("severity"), ElementsAre("info"));
}

TEST(Tfdbg, NamesTheCallWhoseOpsWereOverwritten) {
  const Json alert = FirstCritical(RunJson(Fixture("overwritten")));
  EXPECT_THAT(alert["context"]["origin"]["op_type"].text(), HasSubstr("__inference_entropy"));
  EXPECT_THAT(alert["advice"].text(), HasSubstr("circular_buffer_size=-1"));
}

TEST(Tfdbg, SaysWhenTheDefaultBufferIsFull) {
  const std::string records = PartOf("mask", "execution");
  const std::string first = records.substr(0, 16 + *tfevents::PayloadLength(records.data()));
  std::string full;
  for (int i = 0; i < 1000; ++i) full += first;
  const TempDir dir;
  Copy("mask", dir);
  dir.Write(kStem + "execution", full);
  EXPECT_THAT(RunJson(dir.path())["problems"].Pluck("message"),
              ElementsAre(HasSubstr("circular_buffer_size=-1")));
}

TEST(Tfdbg, AnotherHostUsesTheFirstHostsGraphs) {
  const TempDir dir;
  Copy("full_health", dir, {"execution", "graph_execution_traces"});
  // Its clock is behind, so its name comes first.
  Copy("full_health", dir, {"source_files", "stack_frames", "graphs", "execution"},
       "tfdbg_events.1699999999.node2.example.");
  const Json alert = FirstCritical(RunJson(dir.path()));
  EXPECT_EQ(alert["series"][0]["worker"], "node2.example");
  EXPECT_EQ(alert["context"]["origin"]["op_type"], "Log");
  EXPECT_EQ(alert["context"]["origin"]["function"], "entropy");
  ExpectTheSameInAnySplit(dir.path());
}

TEST(Tfdbg, ASecondJobInTheFolderIsARunOfItsOwn) {
  const TempDir dir;
  Copy("full_health", dir);
  Copy("two_devices", dir, {}, "tfdbg_events.1700000050.host.");
  EXPECT_THAT(RunJson(dir.path())["alerts"].Pluck("run"),
              ElementsAre(".", "tfdbg_events.1700000050.host"));
}

TEST(Tfdbg, UnresolvedReferencesLoseNoValues) {
  for (const std::string part : {"graphs", "stack_frames", "source_files"}) {
    SCOPED_TRACE(part);
    const TempDir dir;
    Copy("full_health", dir);
    std::filesystem::remove(std::filesystem::path(dir.path()) / (kStem + part));
    EXPECT_EQ(Dump(dir.path()).size(), Dump(Fixture("full_health")).size());
    const Json report = RunJson(dir.path());
    EXPECT_EQ(FirstCritical(report)["context"]["origin"]["op_type"], "RealDiv");
    EXPECT_THAT(report["problems"].Pluck("message"), Contains(HasSubstr("does not define")));
    ExpectTheSameInAnySplit(dir.path());
  }
}

TEST(Tfdbg, ALostSourceFileNeverGivesAWrongLine) {
  const TempDir dir;
  Copy("full_health", dir);
  std::string sources = PartOf("full_health", "source_files");
  sources[30] ^= 1;
  dir.Write(kStem + "source_files", sources);
  const Json report = RunJson(dir.path());
  EXPECT_THAT(FirstCritical(report)["context"]["origin"]["stack"].items(), IsEmpty());
  EXPECT_EQ(RuleOf(report, "damaged_input")["status"], "fired");
}

TEST(Tfdbg, SkipsABrokenRecordAndKeepsWhatPrecedesACut) {
  const TempDir dir;
  Copy("full_health", dir);
  const std::string records = PartOf("full_health", "execution");
  dir.Write(kStem + "execution",
            Record("\x4a\x05\x10\xff\xff\xff\x7f") + records + records.substr(0, 40));
  EXPECT_EQ(Dump(dir.path()).size(), Dump(Fixture("full_health")).size());
  EXPECT_THAT(RunJson(dir.path())["problems"].Pluck("message"),
              ElementsAre(HasSubstr("over 65,536 outputs"), HasSubstr("unfinished")));
  ExpectTheSameInAnySplit(dir.path());
}

TEST(Tfdbg, ReadsTheSameHoweverTheFilesArrive) {
  for (const char* name : {"full_health", "no_tensor", "two_devices"}) {
    ExpectTheSameInAnySplit(Fixture(name));
  }
}

}  // namespace
}  // namespace trainrules::testing
