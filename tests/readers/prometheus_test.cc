// Range queries as a source, with the program as a process and a real Prometheus.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "net/http.h"
#include "tests/support/events.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"
#include "tests/support/watch_rig.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int64_t kStart = 1'700'000'400;
constexpr int kScrapeSeconds = 30;
constexpr int kScrapes = 40;
constexpr int64_t kEnd = kStart + (kScrapes - 1) * kScrapeSeconds;

struct Exported {
  const char* series;
  double value;
};

// GPU 1 is underused, 2 has only DCGM's blank value, and 3 is split by MIG.
constexpr auto kExported = std::to_array<Exported>(
    {{R"(DCGM_FI_DEV_GPU_UTIL{gpu="0",Hostname="n1",pod="a"})", 95},
     {R"(DCGM_FI_DEV_GPU_UTIL{gpu="1",Hostname="n1",pod="a"})", 20},
     {R"(DCGM_FI_DEV_GPU_UTIL{gpu="2",Hostname="n1"})", 0x7FFFFFF2},
     {R"(DCGM_FI_DEV_FB_USED{gpu="0",Hostname="n1",pod="a"})", 9000},
     {R"(DCGM_FI_DEV_FB_USED{gpu="1",Hostname="n1",pod="a"})", 9000},
     {R"(DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="3",GPU_I_ID="2",Hostname="n1"})", 0.875}});

class Prometheus : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    server_dir.emplace();
    std::string text;
    const auto add = [&](const std::string& series, double value) {
      for (int i = 0; i < kScrapes; ++i) {
        text += fmt::format("{} {} {}\n", series, value, kStart + i * kScrapeSeconds - 1);
      }
    };
    for (const auto& [series, value] : kExported) add(series, value);
    add(R"(DCGM_FI_DEV_GPU_UTIL{gpu="1",Hostname="n1",pod="shares"})", 20);
    add(R"(node_load1{instance="n1:9100",note="a}\"b"})", 3);
    const std::string data = server_dir->path() + "/data";
    OutsideProgram backfill({"promtool", "tsdb", "create-blocks-from", "openmetrics",
                             server_dir->Write("metrics", text + "# EOF\n"), data});
    ASSERT_EQ(backfill.Wait(), 0) << backfill.output();
    const std::string address = SilentPort().address();
    url = "http://" + address;
    server.emplace(std::vector<std::string>{
        "prometheus", "--config.file", server_dir->Write("config.yml", ""), "--storage.tsdb.path",
        data, "--web.listen-address", address, "--storage.tsdb.retention.time=100y"});
    server->AwaitOutput("Server is ready");
  }
  static void TearDownTestSuite() {
    server.reset();
    server_dir.reset();
  }

  std::string Config(const std::string& settings, const std::string& rest = "",
                     const std::string& address = url) const {
    return dir.Write("c.yaml", fmt::format("sources:\n  - prometheus: {{url: '{}', {}}}\n{}",
                                           address, settings, rest));
  }
  // Of the middle ten minutes of the metrics.
  void WriteRun() const {
    std::string log;
    for (int step = 0; step <= 60; ++step) {
      log += ScalarRecord("loss", step, 1.0 / (step + 1),
                          static_cast<double>(kStart + 300 + 10 * step));
    }
    dir.Write("run/events.out.tfevents.1", log);
  }
  // A source's points last as long as its process, so each command gets its own.
  CliResult Run(std::vector<std::string> words) const {
    const std::string errors = dir.path() + "/stderr";
    words.insert(words.begin(), {"sh", "-c", R"(exec "$@" 2>"$0")", errors, RulesProgram()});
    OutsideProgram program(words);
    const int code = program.Wait();
    return {code, program.output(), ReadFile(errors)};
  }
  std::vector<Json> Points(const std::string& config) const {
    const CliResult result = Run({"dump", config});
    EXPECT_EQ(result.code, 0) << result.err;
    return Json::ParseLines(result.out);
  }
  HttpResponse Relay(const HttpRequest& request) {
    const HttpReply reply = relay.Send({url + request.target, "POST", {}, request.body});
    return {reply.status, reply.body};
  }

  static inline std::optional<TempDir> server_dir;
  static inline std::optional<OutsideProgram> server;
  static inline std::string url;
  const std::string range = fmt::format("start: {}, end: {}, every: 30s", kStart, kEnd);
  TempDir dir;
  HttpClient relay;
};

TEST_F(Prometheus, GivesTheAlertsOfTheExportersOwnText) {
  std::string text;
  for (int i = 0; i < kScrapes; ++i) {
    for (const auto& [series, value] : kExported) {
      text += fmt::format("{} {} {}000\n", series, value, kStart + i * kScrapeSeconds);
    }
  }
  const Json expected = RunJson(dir.Write("dcgm.txt", text));
  const std::string config = Config(R"(query: '{__name__=~"DCGM_.*"}', )" + range);
  const Json report = Json::Parse(Run({"run", config, "--format", "json"}).out);
  ASSERT_THAT(report["alerts"].Pluck("rule"), ElementsAre("load_balancing", "low_gpu_utilization"));
  for (const char* key : {"id", "run", "message", "time", "series"}) {
    EXPECT_EQ(report["alerts"].Pluck(key), expected["alerts"].Pluck(key));
  }
  EXPECT_EQ(report["sources"][0]["format"], "prometheus");

  std::map<std::string, std::vector<double>> by_device;
  for (const Json& point : Points(config)) {
    if (point["name"] != "DCGM_FI_DEV_GPU_UTIL") continue;
    EXPECT_EQ(point["worker"], "n1");
    by_device[point["device"].text()].push_back(point["value"].number());
  }
  const auto steady = [](double value) { return std::vector(kScrapes, value); };
  EXPECT_EQ(by_device,
            (decltype(by_device){{"0", steady(95)}, {"1", steady(20)}, {"3/2", steady(87.5)}}));
}

TEST_F(Prometheus, CoversTheTimeOfTheRunBesideItAndJoinsThatRun) {
  WriteRun();
  const std::string config =
      Config("query: [DCGM_FI_DEV_GPU_UTIL, DCGM_FI_DEV_FB_USED]", "  - run\n");
  std::vector<double> times;
  for (const Json& point : Points(config)) {
    EXPECT_EQ(point["run"], ".");
    if (point["name"] != "loss") times.push_back(point["time"].number());
  }
  ASSERT_FALSE(times.empty());
  EXPECT_EQ(times.front(), kStart + 315 + 15);
  EXPECT_EQ(times.back(), kStart + 900);

  // Data on the command line replaces the config's paths, and not its queries.
  Config("query: [DCGM_FI_DEV_GPU_UTIL, DCGM_FI_DEV_FB_USED]", "  - elsewhere\n");
  const Json report =
      Json::Parse(Run({"run", "--config", config, dir.path() + "/run", "--format", "json"}).out);
  EXPECT_THAT(report["alerts"].Pluck("rule"), Contains("low_gpu_utilization"));
  EXPECT_EQ(report["alerts"][0]["run"], ".");
}

TEST_F(Prometheus, SplitsALongRangeAndRepeatsNoSample) {
  // Prometheus 2 gives a sample twice if it lies on the very edge of two points. None does here.
  const std::string fine =
      fmt::format("every: 700ms, start: {}.55, end: {}", kStart - 20'000, kEnd + 600);
  const std::vector<Json> points = Points(Config(R"(query: 'node_load1{note="a}\"b"}', )" + fine));
  ASSERT_EQ(points.size(), kScrapes);
  EXPECT_EQ(points[0]["worker"], "n1:9100");

  const std::vector<Json> all = Points(Config("query: {now: vector(time())}, " + fine));
  ASSERT_EQ(all.size(), 31'100) << "21,769.45 s, in steps of 0.7 s from 0";
  for (size_t i = 0; i < all.size(); i += 1000) {
    EXPECT_EQ(all[i]["name"], "now");
    EXPECT_NEAR(all[i]["value"].number(), kStart - 19'999.45 + 0.7 * static_cast<double>(i), 1e-3);
  }
  const std::vector<Json> odd = Points(Config("query: [vector(1/0), vector(0/0)], start: -1s"));
  ASSERT_EQ(odd.size(), 2);
  EXPECT_EQ(odd[0]["value"], "NaN");
  EXPECT_EQ(odd[1]["value"], "Infinity");
}

TEST_F(Prometheus, RetriesAndSendsHeadersWithoutShowingThem) {
  Receiver gateway([this](const HttpRequest& request) {
    return request.headers.at("authorization") == "Bearer right" ? Relay(request)
                                                                 : HttpResponse{401};
  });
  gateway.FailShare(0.4);
  const std::string config =
      Config("query: node_load1, headers: {Authorization: {file: token}}, " + range, "",
             "http://user:hunter2@" + gateway.url().substr(7));
  EXPECT_EQ(Run({"check", config}).code, 0);
  EXPECT_EQ(gateway.requests().size(), 0);
  dir.Write("token", "Bearer right\n");
  EXPECT_EQ(Points(config).size(), kScrapes);
  EXPECT_GT(std::ranges::count(gateway.requests(), 503, &Receiver::Request::status), 0);

  dir.Write("token", "Bearer wrong\n");
  const CliResult refused = Run({"run", config, "--format", "json"});
  EXPECT_EQ(refused.code, 3);
  EXPECT_THAT(
      refused.out + refused.err,
      AllOf(HasSubstr("HTTP status 401"), Not(HasSubstr("hunter2")), Not(HasSubstr("Bearer"))));
}

TEST_F(Prometheus, SaysWhatIsWrongWithAQuery) {
  WriteRun();
  const auto cause = [&](const char* command, const std::string& config) {
    const CliResult result = Run({command, config});
    EXPECT_EQ(result.code, 3);
    return result.out + result.err;
  };
  for (const char* command : {"run", "watch"}) {
    EXPECT_THAT(cause(command, Config("query: 'sum(', start: -1m", "  - run\n")),
                AllOf(HasSubstr("the query 'sum(' failed"), HasSubstr("parse error")));
  }
  EXPECT_THAT(cause("run", Config("query: nothing", "  - run\n")),
              HasSubstr("no points from 2023-11-14T22:25:15Z to 2023-11-14T22:35:00Z"));
  EXPECT_THAT(cause("run", Config("query: up")), HasSubstr("give it a 'start'"));
  EXPECT_THAT(cause("run", Config("query: up, start: 0")), HasSubstr("over 1,000,000 points"));
  const Receiver page([](const HttpRequest&) { return HttpResponse{200, "<html>"}; });
  EXPECT_THAT(cause("run", Config("query: up, " + range, "", page.url())),
              HasSubstr("not that of a range query"));
  EXPECT_THAT(Run({"dump", Config("query: [node_load1, typo], " + range)}).err,
              HasSubstr("'typo' gave no points"));

  for (const char* wrong : {"query: up, start: soon", "query: up, every: 0", "query: []",
                            "querry: up", "query: up, start: -1h, end: -2h"}) {
    const CliResult result = Cli({"check", Config(wrong)});
    EXPECT_EQ(result.code, 2) << wrong;
    EXPECT_THAT(result.err, HasSubstr("c.yaml:2:"));
  }
}

TEST_F(Prometheus, AWatchFollowsItAndMissesNothingInAnOutage) {
  Receiver gateway([this](const HttpRequest& request) { return Relay(request); });
  const std::string config = Config(
      "query: {now: vector(time())}, every: 500ms, start: -2s",
      "  - run\npacks: []\nrules:\n"
      "  - {name: gap, select: {name: now}, when: abs(value - previous(value) - 0.5) > 0.01}\n"
      "  - {name: late, select: {name: now}, when: 'value - min(value, so_far) > 6', severity: "
      "info}\n"
      "  - {name: high, select: {name: loss}, when: value > 5, severity: info}\n",
      gateway.url());
  AppendToFile(dir.path() + "/run/m.csv", "step,loss\n0,1\n");
  const std::string done = dir.path() + "/done";
  OutsideProgram watcher(
      {RulesProgram(), "watch", config, "--format", "jsonl", "--until-done", "--done-file", done});
  watcher.AwaitOutput("watching 2 files of 1 run");
  gateway.FailShare(1);
  watcher.AwaitOutput("cannot be read: HTTP status 503");
  AppendToFile(dir.path() + "/run/m.csv", "1,9\n");
  watcher.AwaitOutput(R"("rule": "high")");
  gateway.FailShare(0);
  watcher.AwaitOutput(R"("rule": "late")");
  AppendToFile(done, "");
  EXPECT_EQ(watcher.Wait(), 0) << watcher.output();
  EXPECT_THAT(watcher.output(), HasSubstr("answers again"));
}

}  // namespace
}  // namespace trainrules::testing
