// `rules watch` as a process: signals, the job's end, and being killed.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "tests/support/events.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"
#include "tests/support/watch_rig.h"

namespace trainrules::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kHigh =
    "packs: []\nrules: [{name: high, select: {name: loss}, when: value > 5, severity: critical}]\n";

class Sidecar : public ::testing::Test {
 protected:
  void Configure(const std::string& rest) const { dir.Write("c.yaml", "sources: [data]\n" + rest); }
  void Log(double loss) {
    AppendToFile(PathOf("data/events.out.tfevents.1"), ScalarRecord("loss", step++, loss));
  }
  std::string PathOf(const std::string& name) const { return dir.path() + "/" + name; }
  std::vector<std::string> Watch(const std::vector<std::string>& more = {}) const {
    std::vector<std::string> words = {RulesProgram(),  "watch",    PathOf("c.yaml"), "--state",
                                      PathOf("state"), "--format", "jsonl"};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  TempDir dir;
  int64_t step = 0;
};

TEST_F(Sidecar, ReloadsOnHupSurvivesUsr1AndDrainsOnTerm) {
  Configure("packs: []\nrules: [{name: low, select: {name: loss}, when: value < 0}]");
  Log(9);
  OutsideProgram watcher(Watch());
  watcher.AwaitOutput("watching 1 file of 1 run");
  OutsideProgram second(Watch());
  EXPECT_EQ(second.Wait(), 2) << second.output();

  ::kill(watcher.pid(), SIGUSR1);
  Configure("rules: [{use: nonsense}]");
  ::kill(watcher.pid(), SIGHUP);
  watcher.AwaitOutput("kept the old config");
  EXPECT_THAT(watcher.output(), HasSubstr("c.yaml:2:15: error"));
  Log(-1);
  watcher.AwaitOutput(R"("rule": "low")");

  Configure(kHigh);
  ::kill(watcher.pid(), SIGHUP);
  watcher.AwaitOutput(R"("step": 0, "since_step": 0)");
  Log(9);
  ::kill(watcher.pid(), SIGTERM);
  EXPECT_EQ(watcher.Wait(), 0);
  EXPECT_THAT(watcher.output(), HasSubstr(R"("step": 2, "since_step": 2)"));
}

TEST_F(Sidecar, ExitsWithTheStatusOfRunWhenTheJobEnds) {
  Configure(kHigh);
  OutsideProgram job({"sleep", "100"});
  OutsideProgram by_pid(Watch({"--until-done", "--pid", std::to_string(job.pid())}));
  by_pid.AwaitOutput("nothing to read yet");
  ::kill(job.pid(), SIGKILL);
  EXPECT_EQ(by_pid.Wait(), 3);

  Log(1);
  EXPECT_EQ(OutsideProgram(Watch({"--until-done", "--done-after", "200ms"})).Wait(), 0);

  OutsideProgram by_file(Watch({"--until-done", "--done-file", PathOf("done")}));
  by_file.AwaitOutput("watching");
  Log(9);
  dir.Write("done", "");
  EXPECT_EQ(by_file.Wait(), 1);
  EXPECT_THAT(by_file.output(), HasSubstr("FAILED  1 alert"));

  for (const char* fixture : {"smdebug/diverged", "wandb/run-trainer.wandb"}) {
    const std::string path = ProjectPath(std::string("tests/fixtures/") + fixture);
    // As if just written, since a checkout sets the times of files in any order.
    std::filesystem::copy(path, PathOf(std::filesystem::path(path).filename()),
                          std::filesystem::copy_options::recursive);
    const std::string copy = PathOf(std::filesystem::path(path).filename());
    EXPECT_EQ(OutsideProgram({RulesProgram(), "watch", copy, "--until-done"}).Wait(),
              Cli({"run", copy}).code);
  }
}

TEST_F(Sidecar, AHangIsPagedOnceAcrossAKillAndEndsWithTheJob) {
  Configure(
      "rules: [{use: hang, params: {min_seconds: 0.1, factor: 0}}]\noutputs: [file: alerts.jsonl]");
  Log(1);
  {
    OutsideProgram watcher(Watch({"--listen", "0"}));
    watcher.AwaitOutput("watching");
    for (int i = 0; i < 4; ++i) Log(1);
    watcher.AwaitOutput("no new step");
    const std::string output = watcher.output();
    const size_t start = output.find("http://");
    const std::string url = output.substr(start, output.find('\n', start) - start);
    EXPECT_TRUE(Eventually([&] {
      return HttpGet(url + "/metrics").body.find("rule=\"hang\",run=\".\"") != std::string::npos;
    }));
    EXPECT_EQ(HttpGet(url + "/readyz").status, 200);
    ASSERT_TRUE(Eventually([&] {
      return HttpGet(url + "/metrics").body.find("sent_total{output=\"file\"} 1") !=
             std::string::npos;
    }));
  }
  OutsideProgram again(Watch({"--until-done", "--done-after", "2s"}));
  EXPECT_EQ(again.Wait(), 1) << again.output();
  const std::vector<Json> lines = Json::ParseLines(ReadFile(PathOf("alerts.jsonl")));
  for (const Json& line : lines) EXPECT_EQ(line["id"].text(), lines[0]["id"].text());
  EXPECT_EQ(lines.back()["state"], "resolved");
}

TEST_F(Sidecar, AHangOutlastsAReloadInALogWithoutTimes) {
  Configure("rules: [{use: hang, params: {min_seconds: 0.5, factor: 0}}]");
  OutsideProgram watcher(Watch());
  watcher.AwaitOutput("watching");
  for (int row = 0; row < 8; ++row, std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
    AppendToFile(PathOf("data/log.csv"),
                 fmt::format("{}{},{}\n", row == 0 ? "step,loss\n" : "", row, 9 - row));
  }
  watcher.AwaitOutput("no new step");
  ::kill(watcher.pid(), SIGHUP);
  watcher.AwaitOutput("reloaded");
  ::kill(watcher.pid(), SIGTERM);
  ASSERT_EQ(watcher.Wait(), 0);
  EXPECT_THAT(watcher.output(), Not(HasSubstr(R"("state": "resolved")")));
  // Had the pace been forgotten, the limit would be six seconds.
  OutsideProgram again(Watch({"--until-done", "--done-after", "500ms"}));
  EXPECT_EQ(again.Wait(), 1) << again.output();
}

TEST_F(Sidecar, SilenceStopsNothingBesideARunThatGoesOnOrAfterAFault) {
  Configure(
      "rules: [{use: hang, params: {min_seconds: 0.05, factor: 0}}]\n"
      "actions: [stop_file: {path: STOP, rules: hang}]");
  OutsideProgram watcher(Watch());
  watcher.AwaitOutput("watching");
  const auto log = [&](const std::string& run, double loss) {
    AppendToFile(PathOf("data/" + run + "/events.out.tfevents.1"),
                 ScalarRecord("loss", ++step, loss, UnixSeconds()));
  };
  log("a", 1);
  const auto hangs_in = [&](const std::string& run) {
    return watcher.output().find(R"("hang", "severity": "critical", "run": ")" + run) !=
           std::string::npos;
  };
  std::filesystem::copy(ProjectPath("tests/fixtures/kineto/healthy"), PathOf("data/profile"));
  ASSERT_TRUE(Eventually([&] { return log("b", 1), hangs_in("a"); }));
  log("b", NAN);
  ASSERT_TRUE(Eventually([&] { return hangs_in("b"); }));
  ::kill(watcher.pid(), SIGTERM);
  watcher.Wait();
  EXPECT_FALSE(hangs_in("profile"));
  EXPECT_THAT(watcher.output(), HasSubstr(R"("caused_by": ")"));
  EXPECT_FALSE(std::filesystem::exists(PathOf("STOP")));
}

TEST_F(Sidecar, AResumedJobThatNeverStepsIsLateToStart) {
  Configure("rules: [{use: max_initialization_time, params: {threshold: 0.005}}]");
  Log(1);
  const std::string log = PathOf("data/events.out.tfevents.1");
  std::filesystem::last_write_time(log,
                                   std::filesystem::last_write_time(log) - std::chrono::minutes(9));
  const OutsideProgram job({"sleep", "100"});
  OutsideProgram(Watch({"--pid", std::to_string(job.pid())}))
      .AwaitOutput("no step has been logged");
}

TEST_F(Sidecar, ARunThatWasNeverSeenAliveDoesNotHang) {
  Configure("rules: [{use: hang, params: {min_seconds: 0.01, factor: 0}}]");
  for (int i = 0; i < 4; ++i) Log(1);
  OutsideProgram watcher(Watch({"--until-done", "--done-after", "1s"}));
  EXPECT_EQ(watcher.Wait(), 0);
  EXPECT_THAT(watcher.output(), Not(HasSubstr("no new step")));
}

TEST_F(Sidecar, DoesNotReadItsOwnStateAndAlerts) {
  Configure(kHigh + std::string("outputs: [file: data/alerts.jsonl]"));
  Log(9);
  for (int life = 0; life < 2; ++life) {
    OutsideProgram watcher({RulesProgram(), "watch", PathOf("c.yaml"), "--state",
                            PathOf("data/state"), "--until-done", "--done-after", "100ms"});
    EXPECT_EQ(watcher.Wait(), 1);
    EXPECT_THAT(watcher.output(), HasSubstr("Read 1 point of 1 series from 1 source"));
  }
  EXPECT_EQ(Json::ParseLines(ReadFile(PathOf("data/alerts.jsonl"))).size(), 1);
}

TEST_F(Sidecar, FollowsMoreFilesThanItHasDescriptors) {
  Configure(kHigh);
  const auto log = [&](int rank, int at, double loss) {
    AppendToFile(PathOf(fmt::format("data/rank_{}/events.out.tfevents.1", rank)),
                 ScalarRecord("loss", at, loss));
  };
  for (int rank = 0; rank < 300; ++rank) log(rank, 0, 1);
  std::vector<std::string> words = {"sh", "-c", "ulimit -n 40 && exec \"$@\"", "sh"};
  std::ranges::copy(Watch({"--jobs", "2"}), std::back_inserter(words));
  OutsideProgram watcher(words);
  watcher.AwaitOutput("watching 300 files");
  for (int rank = 0; rank < 300; ++rank) log(rank, 1, rank == 299 ? 9 : 1);
  watcher.AwaitOutput(R"("worker": "rank_299")");
  EXPECT_THAT(watcher.output(), Not(HasSubstr("damaged_input")));
}

TEST_F(Sidecar, AlertsStillGoOutWhereTheStateCannotBeWritten) {
  Receiver receiver;
  Configure(kHigh + ("outputs: [webhook: '" + receiver.url() + "']"));
  dir.Write("state", "a file, where a folder should be");
  Log(9);
  OutsideProgram watcher(Watch());
  EXPECT_EQ(receiver.AwaitAccepted(1)[0]["rule"], "high");
  watcher.AwaitOutput("error");
  EXPECT_THAT(watcher.output(), HasSubstr(PathOf("state")));
}

TEST_F(Sidecar, TwoHundredKillsLoseNoAlertChangeNoIdAndRepeatNoAction) {
  Receiver receiver;
  receiver.FailShare(0.5);
  Configure(kHigh + ("outputs: [webhook: '" + receiver.url() + "']\n") +
            "actions: [command: [sh, -c, 'cat >> acted.jsonl']]");
  std::mt19937 random(5);
  // Each life gets a few points, and is killed at any moment from its start to its deliveries.
  const auto live_for = [&](int most_ms) {
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (1000 * most_ms)));
  };
  for (int life = 0; life < 200; ++life) {
    OutsideProgram watcher(Watch());
    if (life % 4 != 0) watcher.AwaitOutput("watching");
    for (int point = 0; point < 3; ++point, live_for(12)) Log(step / 5 % 2 == 1 ? 9 : 1);
  }
  Log(1);
  dir.Write("done", "");
  OutsideProgram last(Watch({"--until-done", "--done-file", PathOf("done")}));
  while (last.IsRunning()) Eventually([&] { return !last.IsRunning(); });
  ASSERT_EQ(last.Wait(), 1) << last.output();

  std::set<std::string> expected;
  const Json report = RunJson(dir.Write("plain.yaml", std::string("sources: [data]\n") + kHigh));
  for (const Json& alert : report["alerts"].items()) {
    for (const char* state : {"firing", "resolved"})
      expected.insert(alert["id"].text() + alert["step"].text() + state);
  }
  std::set<std::string> received;
  for (const Json& body : receiver.Accepted())
    received.insert(body["id"].text() + body["step"].text() + body["state"].text());
  EXPECT_EQ(expected.size(), 2 * 60);
  EXPECT_EQ(received, expected);

  std::set<std::string> acted;
  for (const Json& alert : Json::ParseLines(ReadFile(PathOf("acted.jsonl")))) {
    EXPECT_TRUE(acted.insert(alert["id"].text()).second) << alert;
  }
  EXPECT_FALSE(acted.empty());
}

}  // namespace
}  // namespace trainrules::testing
