#include <gmock/gmock.h>

#include <sstream>

#include "model/text.h"
#include "outputs/status/status_server.h"
#include "outputs/status/status_view.h"
#include "tests/support/delivery.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

WatchStatus BusyStatus() {
  return {
      .ready = true,
      .firing = {Firing("a").alert, Firing("b").alert},
      .recent = {Resolving(Firing("c")).alert},
      .runs = {{"exp7", 1200, 0.25, 65}, {"odd \"\\\n\x1b\xFF", kNoStep, kUnknown, kUnknown, true}},
      .rules = {{"non_finite", RuleOutcome::Status::kFired}, {"overfit"}},
      .files = 3,
      .samples = 12'000,
      .damaged_inputs = 1};
}

DeliveryCounts BusyCounts() {
  return {{{.name = "slack", .pending = 2, .sent = 5, .error = "HTTP status 503"}},
          {{.name = "signal", .done = 1}}};
}

TEST(StatusServer, IsHealthyBeforeThereIsDataAndUntilTheHeartbeatStops) {
  StatusServer server("0", nullptr);
  EXPECT_THAT(server.url(), StartsWith("http://127.0.0.1:"));
  EXPECT_EQ(HttpGet(server.url() + "/healthz").status, 200);
  EXPECT_EQ(HttpGet(server.url() + "/readyz").status, 503);
  server.Update(
      {.ready = true, .heartbeat = std::chrono::steady_clock::now() - std::chrono::minutes(2)});
  EXPECT_EQ(HttpGet(server.url() + "/healthz").status, 503);
  EXPECT_EQ(HttpGet(server.url() + "/readyz?verbose").status, 200);
}

TEST(StatusServer, ServesAlertsAndMetricsThatPromtoolAccepts) {
  StatusServer server("localhost:0", BusyCounts);
  server.Update(BusyStatus());
  const Json alerts = Json::Parse(HttpGet(server.url() + "/alerts").body);
  EXPECT_THAT(alerts["firing"].Pluck("id"), ElementsAre("a", "b"));
  EXPECT_THAT(alerts["recent"].Pluck("resolved_step"), ElementsAre("20"));

  const Fetched metrics = HttpGet(server.url() + "/metrics");
  EXPECT_THAT(metrics.head, HasSubstr("text/plain; version=0.0.4"));
  for (const std::string line :
       {R"(alerts_firing{rule="non_finite",run=".",severity="critical"} 2)",
        R"(run_last_step{run="exp7"} 1200)", R"(run_lag_seconds{run="exp7"} 0.25)",
        R"(run_ended{run="odd \"\\\\x0a\\x1b\\xff"} 1)",
        R"(rule_status{rule="overfit",status="no_data"} 1)", "damaged_inputs_total 1",
        R"(output_pending{output="slack"} 2)", R"(action_done_total{action="signal"} 1)"}) {
    EXPECT_THAT(metrics.body, HasSubstr("\ntrainrules_" + line + "\n"));
  }
  EXPECT_THAT(metrics.body, Not(HasSubstr("run_last_step{run=\"odd")));
  OutsideProgram promtool({"promtool", "check", "metrics"}, metrics.body);
  EXPECT_EQ(promtool.Wait(), 0) << promtool.output();
}

TEST(StatusServer, RefusesWhatItDoesNotServe) {
  const StatusServer server(":0", nullptr);
  EXPECT_EQ(HttpGet(server.url() + "/other").status, 404);
  EXPECT_EQ(HttpExchange(server.url(), "POST /alerts HTTP/1.1\r\n\r\n").status, 405);
  EXPECT_EQ(HttpExchange(server.url(), "not a request\r\n\r\n").status, 400);
  const Fetched head = HttpExchange(server.url(), "HEAD /healthz HTTP/1.1\r\n\r\n");
  EXPECT_EQ(head.status, 200);
  EXPECT_EQ(head.body, "");
}

TEST(StatusServer, SaysWhyItCannotListen) {
  const SilentPort taken;
  EXPECT_THAT([&] { StatusServer(taken.address(), nullptr); },
              ThrowsMessage<ListenError>(HasSubstr("Address already in use")));
  for (const char* address : {"", "70000", "127.0.0.1", "127.0.0.1:x", "no host:0"}) {
    EXPECT_THAT([&] { StatusServer(address, nullptr); },
                ThrowsMessage<ListenError>(HasSubstr("give a port")));
  }
}

TEST(StatusView, DrawsInPlaceAndOnlyWhatChanged) {
  std::ostringstream screen;
  StatusView view(screen, {.is_interactive = true});
  view.Draw(BusyStatus(), BusyCounts());
  EXPECT_EQ(screen.str(),
            "\x1b[?7lWatching 2 runs: 3 files, 12,000 samples, 1 of 2 rules with data\n"
            "  exp7: step 1200, 1m 5s ago\n"
            "  odd \"\\\\x0a\\x1b\\xff: no step yet, ended\n"
            "2 alerts firing\n"
            "  critical non_finite since step 11: alert a\n"
            "  critical non_finite since step 11: alert b\n"
            "Last resolved: non_finite: alert c\n"
            "Not judged: 1 damaged input\n"
            "Output slack, 2 waiting: HTTP status 503\n\x1b[?7h");
  screen.str("");
  view.Draw(BusyStatus(), BusyCounts());
  EXPECT_EQ(screen.str(), "");
  view.Draw({.ready = true});
  view.Erase();
  EXPECT_EQ(screen.str(), "\r\x1b[9A\x1b[J\x1b[?7lWaiting for data\n\x1b[?7h\r\x1b[1A\x1b[J");
}

TEST(StatusView, FitsASmallTerminalAndStaysOutOfAPipe) {
  WatchStatus status = BusyStatus();
  status.runs.resize(100, {std::string(300, 'r')});
  status.firing.resize(100, status.firing[0]);
  std::stringstream screen;
  StatusView(screen, {}).Draw(status);
  EXPECT_EQ(screen.str(), "");

  StatusView view(screen, {.is_interactive = true, .width = 40});
  view.Draw(status);
  EXPECT_THAT(screen.str(), AllOf(HasSubstr("and 95 more"), HasSubstr("rrr…\n")));
  screen.ignore(5);  // The escape that turns wrapping off.
  size_t rows = 0;
  for (std::string line; std::getline(screen, line); ++rows) EXPECT_LT(CountCharacters(line), 40);
  EXPECT_LT(rows, 24);
}

}  // namespace
}  // namespace trainrules::testing
