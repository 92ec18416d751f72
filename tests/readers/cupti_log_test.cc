#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/harness.h"
#include "tests/support/profiles.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Header(std::string_view rank = "", int version = 1) {
  return fmt::format(R"({{"format":"trainrules-cupti","version":{},"rank":"{}"}})"
                     "\n",
                     version, rank);
}

// Of 100 ms, of which all that is not computing is communication if `communicates`, or else idle.
std::string Step(int step, int compute_ms, bool communicates = false) {
  const int exposed = communicates ? 100 - compute_ms : 0;
  return fmt::format(
      R"({{"type":"step","time":{},"step":{},"device":"0","duration_us":100000,"busy_us":{},)"
      R"("compute_us":{},"communication_us":{},"exposed_communication_us":{},"copy_us":0,)"
      R"("time_us":100000,"top_kernels":[["gemm",{}]]}})"
      "\n",
      1'700'000'000 + step, step, 1000 * (compute_ms + exposed), 1000 * compute_ms, 1000 * exposed,
      1000 * exposed, compute_ms / 100.0);
}

const std::string kWindow =
    R"({"type":"name","id":0,"text":"gemm"})"
    "\n"
    R"({"type":"window","time":1700000009,"duration_us":900,"kernels":[[0,3,600],[5,1,10]],)"
    R"("devices":[{"device":"0","busy_us":610,"time_us":900,"copy_count":2,"fill_count":1}]})"
    "\n";

const std::string kHeartbeat =
    R"({"type":"heartbeat","time":1700000010,"tracing":0,"records":4,"dropped_records":2,)"
    R"("skipped_steps":1,"pending_us":1500000})"
    "\n";

TEST(CuptiLog, EachWindowIsAProfile) {
  const TempDir dir;
  dir.Write("a", Header() + Step(1, 90) + kWindow + Step(8, 70) + kWindow + Step(9, 80));
  const Json profile = ProfileJson(dir.path());
  EXPECT_EQ(profile["sources"][0]["format"], "cupti");
  EXPECT_THAT(profile["steps"].Pluck("step"), ElementsAre("1", "8", "9"));
  EXPECT_EQ(profile["mean_step"]["compute_us"], "80000");
  EXPECT_THAT(profile["devices"].Pluck("copy_count"), ElementsAre("2", "2"));
  EXPECT_THAT(profile["kernels"].Pluck("name"), ElementsAre("gemm", "(name lost)"));
  EXPECT_EQ(profile["kernels"][0]["total_us"], "1200");
}

TEST(CuptiLog, RanksAreCompared) {
  const TempDir dir;
  for (const int rank : {0, 1, 2}) {
    std::string log = Header(std::to_string(rank));
    for (int step = 0; step < 6; ++step) log += Step(step, rank == 1 ? 95 : 60, true);
    dir.Write(fmt::format("cupti-{}.jsonl", 9 - rank), log);
  }
  EXPECT_THAT(RunJson(dir.path())["alerts"].Pluck("message"),
              Contains(HasSubstr("device 0 of worker 1 computes for 95.0 ms")));
}

TEST(CuptiLog, BelongsToTheRunThatWasGoingOn) {
  const TempDir dir;
  dir.Write("exp7/metrics.csv", "step,loss\n1,2\n2,1\n");
  dir.Write("state/cupti.jsonl", Header() + Step(1, 10) + Step(2, 10) + Step(3, 10));
  const Json report = RunJson(dir.path());
  EXPECT_THAT(report["alerts"].Pluck("rule"), ElementsAre("low_gpu_utilization"));
  EXPECT_THAT(report["alerts"].Pluck("run"), Each("exp7"));
  EXPECT_THAT(report["alerts"][0]["message"].text(), HasSubstr("computes for 10% of a 100.0 ms"));
}

TEST(CuptiLog, WarmUpIsListedAndNotJudged) {
  const TempDir dir;
  const std::string slice =
      R"({"type":"step","time":1700000000,"warm_up":true,"device":"0","busy_us":1,"compute_us":1,)"
      R"("time_us":1000})"
      "\n";
  dir.Write("a", Header() + slice + slice + slice);
  EXPECT_THAT(ProfileJson(dir.path())["steps"].Pluck("counted"),
              ElementsAre("false", "false", "false"));
  EXPECT_THAT(RunJson(dir.path())["alerts"].items(), IsEmpty());
}

TEST(CuptiLog, BadLinesAreDamageAndACutTailIsANote) {
  const TempDir dir;
  const std::string good = Header() + Step(1, 90) +
                           R"({"type":"later","time":1})"
                           "\n";
  const std::string path = dir.Write("a", good + Step(2, 90).substr(0, 70));
  EXPECT_THAT(RunJson(path)["problems"].Pluck("message"),
              ElementsAre("the last line is unfinished"));
  EXPECT_THAT(RunJson(path)["alerts"].items(), IsEmpty());
  for (const std::string bad :
       {"text", "[]", R"({"type":"step","time":1,"time_us":5})", R"({"type":"name","id":20000})",
        R"({"type":"step","time":1,"time_us":-5,"busy_us":1})",
        R"({"type":"step","time":1,"time_us":5,"busy_us":1,"top_kernels":[["a"]]})",
        R"({"type":"window","time":1,"kernels":[[1]]})"}) {
    dir.Write("a", good + bad + "\n" + Step(2, 90));
    const Json report = RunJson(path);
    EXPECT_THAT(AlertsOf(report), ElementsAre("damaged_input@1")) << bad;
    EXPECT_EQ(report["problems"][0]["offset"].number(), good.size());
    EXPECT_EQ(Dump(path, "profile/step_time").size(), 2);
  }
}

TEST(CuptiLog, ALaterVersionIsRefused) {
  const TempDir dir;
  const std::string path = dir.Write("a", Header("", 2) + Step(1, 90));
  EXPECT_THAT(RunJson(path)["problems"].Pluck("message"), Contains(HasSubstr("has version 2")));
  EXPECT_THAT(Dump(path), IsEmpty());
}

TEST(CuptiLog, ReadsTheSameHoweverItArrives) {
  const TempDir dir;
  dir.Write(
      "a", Header() + Step(1, 10) + Step(2, 10) + kWindow + kHeartbeat + kHeartbeat + Step(12, 90));
  EXPECT_EQ(Dump(dir.path(), "cupti/pending")[0]["value"], "1.5");
  EXPECT_EQ(RunJson(dir.path())["problems"].size(), 1);
  EXPECT_EQ(ReportWhen(dir.path(), {.most_bytes = 7}), ReportWhen(dir.path(), {}));
  EXPECT_EQ(DumpWhen(dir.path(), {.most_bytes = 7}), DumpWhen(dir.path(), {}));
}

}  // namespace
}  // namespace trainrules::testing
