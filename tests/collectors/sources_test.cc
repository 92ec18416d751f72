// Collectors as a config's sources: scraping, their logs, and the run that those join.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>

#include "collectors/readings_log.h"
#include "tests/collectors/readings.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"
#include "tests/support/watch_rig.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::ThrowsMessage;

std::map<std::string, double> Scrape(const HttpResponse& response, CollectorSource source = {}) {
  const Receiver exporter([&](const HttpRequest&) { return response; });
  source.url = exporter.url() + "/metrics?token=secret";
  const std::atomic<bool> is_stopping = false;
  return SampleOf(*MakeScrapeCollector(source, is_stopping));
}

TEST(Scrape, ReadsOnePodsGpusFromDcgmExporter) {
  EXPECT_EQ(Scrape({200, R"(# HELP DCGM_FI_DEV_GPU_UTIL GPU utilization (in %).
DCGM_FI_DEV_GPU_UTIL{gpu="0",pod="other"} 99
DCGM_FI_DEV_GPU_UTIL{gpu="1",pod="train-1"} 35
DCGM_FI_DEV_GPU_UTIL{gpu="2"} 0
DCGM_FI_DEV_FB_USED{gpu="1",pod="train-1"} 9223372036854775794
DCGM_FI_DEV_GPU_UTIL{gpu="3",GPU_I_ID="2",pod="train-1"} 0
DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="3",GPU_I_ID="2",pod="train-1"} 0.5
DCGM_FI_DEV_XID_ERRORS{gpu="3",GPU_I_ID="2",pod="train-1"} 31
)"},
                   {.labels = {{"pod", "train-*"}}}),
            (std::map<std::string, double>{{"1 DCGM_FI_DEV_GPU_UTIL", 35},
                                           {"1 DCGM_FI_DEV_XID_ERRORS", 0},
                                           {"3/2 DCGM_FI_DEV_GPU_UTIL", 50},
                                           {"3/2 DCGM_FI_DEV_XID_ERRORS", 31},
                                           {"3/2 DCGM_FI_PROF_GR_ENGINE_ACTIVE", 0.5}}));
}

TEST(Scrape, ReadsAnyEndpointAndSaysWhyItCannot) {
  EXPECT_EQ(
      Scrape({200, "queue{b=\"2\",a=\"1\"} 4\nqueue_age 3\ngo_threads 9\n"}, {.names = {"queue*"}}),
      (std::map<std::string, double>{{"a=1 b=2 queue", 4}, {"queue_age", 3}}));
  std::string many;
  for (int i = 0; i <= 10'000; ++i) many += fmt::format("m{} 1\n", i);
  for (const auto& one : std::vector<std::pair<HttpResponse, std::string>>{
           {{503}, "HTTP status 503"},
           {{200, "up 1\n<html>\n"}, "offset 5 of the answer"},
           {{200, "# nothing\n"}, "no metric"},
           {{200, many}, "over 10,000 metrics"}}) {
    EXPECT_THAT([&] { Scrape(one.first); }, ThrowsMessage<std::runtime_error>(AllOf(
                                                HasSubstr(one.second), Not(HasSubstr("secret")))));
  }
}

TEST(ReadingsLog, IsReadBackExactlyAndItsDamageIsNamed) {
  const TempDir dir;
  const std::string path = dir.path() + "/logs/a.jsonl";
  const std::vector<Readings> readings = {
      {"", "0/1", "", {{"utilization.gpu [%]", 0.1 + 0.2}}},
      {"other", "", "path=\n\"a\\b\"", {{"x", std::nan("")}, {"y", -kInfinity}}}};
  ReadingsLog(path, "node").Append(readings, 1'800'000'000.25);
  Json::ParseLines(ReadFile(path));
  const std::vector<Json> samples = Dump(path);
  ASSERT_EQ(samples.size(), 3);
  EXPECT_EQ(samples[0]["value"].number(), 0.1 + 0.2);
  EXPECT_EQ(samples[0]["time"].number(), 1'800'000'000.25);
  EXPECT_EQ(samples[0]["worker"], "node");
  EXPECT_EQ(samples[0]["device"], "0/1");
  EXPECT_EQ(samples[1]["label"], readings[1].label);
  EXPECT_EQ(samples[1]["value"], "NaN");
  EXPECT_EQ(samples[2]["value"], "-Infinity");
  EXPECT_EQ(DumpWhen(path, {.most_bytes = 7}), DumpWhen(path, {}));

  AppendToFile(path,
               "{\"trainrules_readings\":2,\"values\":{\"x\":1}}\n{\"trainrules_readings\":1,\"ti");
  EXPECT_THAT(RunJson(path)["problems"].Pluck("message"),
              ElementsAre(HasSubstr("line 3 was skipped: it is in the format of a later release"),
                          HasSubstr("unfinished")));
}

TEST(CollectorConfig, NamesEachMistakeAndItsPlace) {
  const TempDir dir;
  for (const auto& [source, error] : std::vector<std::pair<std::string, std::string>>{
           {"nvml: {evry: 1s}", "c.yaml:2:12: error: unknown key 'evry'"},
           {"nvlm: {}", "did you mean 'nvml'?"},
           {"host: {every: 1ms}", "from 50ms to 1h"},
           {"scrape: localhost:9400", "must start with http://"},
           {"scrape: {every: 5s}", "'url'"},
           {"{nvml: {}, every: 1s}", "'every' stands beside 'nvml'"}}) {
    const CliResult result = Cli({"check", dir.Write("c.yaml", "sources:\n  - " + source)});
    EXPECT_EQ(result.code, 2);
    EXPECT_THAT(result.err, HasSubstr(error));
  }
  const CliResult result = Cli({"run", dir.Write("c.yaml", "sources: [nvml: {}]")});
  EXPECT_EQ(result.code, 3);
  EXPECT_THAT(result.err, HasSubstr("nvml: only `rules watch` and `rules exec` sample it"));
}

TEST(CollectorConfig, AWatcherGivesAnExportersXidItsStepAndRunFindsItLater) {
  const TempDir dir;
  std::atomic<int> xid = 0;
  std::atomic<int> status = 503;
  const Receiver exporter([&](const HttpRequest&) {
    return HttpResponse{status,
                        fmt::format("DCGM_FI_DEV_XID_ERRORS{{gpu=\"0\"}} {}\n", xid.load())};
  });
  const std::string config = dir.Write(
      "c.yaml", "sources: [data, scrape: {url: '${EXPORTER}', every: 50ms, log: data/gpu.jsonl}]");
  EXPECT_EQ(OutsideProgram({RulesProgram(), "watch", config}).Wait(), 2);
  OutsideProgram watcher({"env", "EXPORTER=" + exporter.url(), RulesProgram(), "watch", config,
                          "--until-done", "--done-file", dir.path() + "/done"});
  watcher.AwaitOutput("watching");
  dir.Write("data/exp/log.csv",
            fmt::format("step,loss,timestamp\n41,0.5,{}\n", std::time(nullptr)));
  ASSERT_TRUE(Eventually([&] { return exporter.requests().size() > 3; }));
  status = 200;
  ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(dir.path() + "/data/gpu.jsonl"); }));
  xid = 79;
  watcher.AwaitOutput("during step 41 in run exp");
  dir.Write("done", "");
  EXPECT_EQ(watcher.Wait(), 1);
  const std::string output = watcher.output();
  EXPECT_THAT(output, HasSubstr("HTTP status 503"));
  EXPECT_EQ(output.find("HTTP status 503"), output.rfind("HTTP status 503"));
  EXPECT_THAT(Cli({"run", config}).out, HasSubstr("during step 41 in run exp"));
}

TEST(CollectorConfig, ReadingsDoNotMakeAJobLookAlive) {
  const TempDir dir;
  dir.Write("data/log.csv", "step,loss\n1,0.5\n");
  OutsideProgram watcher({RulesProgram(), "watch",
                          dir.Write("c.yaml", "sources: [data, host: {every: 50ms}]"),
                          "--until-done", "--done-after", "1s", "--state", dir.path() + "/state"});
  EXPECT_EQ(watcher.Wait(), 0) << watcher.output();
  EXPECT_THAT(Dump(dir.path() + "/state/logs", "host/memory_percent"), Not(IsEmpty()));
}

// Ten minutes of a GPU that works at 30%, with a fifth of its memory.
std::vector<std::string> AlertsWith(double cpu, double waiting, double mib_per_second = 0) {
  const TempDir dir;
  for (int second = 0; second < (mib_per_second > 0 ? 2400 : 600); second += 10) {
    const Readings host{.values = {{"host/cpu_percent", cpu}, {"host/iowait_percent", waiting}}};
    const Readings gpu{.device = "0",
                       .values = {{"memory.total [MiB]", 80000},
                                  {"memory.used [MiB]", 16000 + mib_per_second * second},
                                  {"utilization.gpu [%]", 30}}};
    ReadingsLog(dir.path() + "/host.jsonl", "node").Append({&host, 1}, 1.8e9 + second);
    ReadingsLog(dir.path() + "/nvml.jsonl", "node").Append({&gpu, 1}, 1.8e9 + second);
  }
  std::vector<std::string> rules = RunJson(dir.path())["alerts"].Pluck("rule");
  std::erase(rules, "low_gpu_utilization");
  return rules;
}

TEST(ReadingsLog, FeedsTheRulesOnGpusAndHosts) {
  EXPECT_THAT(AlertsWith(99, 0), ElementsAre("cpu_bottleneck"));
  EXPECT_THAT(AlertsWith(75, 25), ElementsAre("io_bottleneck"));
  EXPECT_THAT(AlertsWith(10, 0), ElementsAre("batch_size"));
  EXPECT_THAT(AlertsWith(80, 0, 2), ElementsAre("gpu_memory_increase"));
}

}  // namespace
}  // namespace trainrules::testing
