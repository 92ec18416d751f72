#include <gmock/gmock.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include <set>

#include "tests/support/delivery.h"
#include "tests/support/receiver.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::ThrowsMessage;

const std::string kToFile = "outputs: [file: alerts.jsonl]\n";

std::string Webhook(const std::string& url, const std::string& more = "") {
  return "outputs: [webhook: {url: '" + url + "', " + more + "}]\n";
}

void Execute(const std::string& path, const std::string& sql) {
  sqlite3* database = nullptr;
  fs::create_directories(fs::path(path).parent_path());
  sqlite3_open(path.c_str(), &database);
  EXPECT_EQ(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(database);
}

TEST(Outbox, SendsEachChangeOnceAlsoAcrossRestarts) {
  DeliveryRig rig;
  rig.Start(kToFile);
  EXPECT_TRUE(rig->Publish(Firing("a")));
  EXPECT_FALSE(rig->Publish(Firing("a")));
  EXPECT_TRUE(rig->Publish(Resolving(Firing("b"))));
  EXPECT_TRUE(rig.Drain());

  rig.Start(kToFile);
  EXPECT_FALSE(rig->Publish(Firing("a")));
  EXPECT_FALSE(rig->Publish(Firing("b")));
  EXPECT_FALSE(rig->Publish(Resolving(Firing("b"))));
  EXPECT_TRUE(rig->Publish(Resolving(Firing("a"))));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(rig.ChangesIn("alerts.jsonl"),
              ElementsAre("a firing", "b firing", "b resolved", "a resolved"));
  EXPECT_EQ(rig.log(), "");
}

TEST(Outbox, FiltersBySeverityAndState) {
  DeliveryRig rig;
  rig.Start("outputs: [file: {path: a, severity: warning}, file: {path: b, send_resolved: false}]");
  rig->Publish(Resolving(Firing("i", Severity::kInfo)));
  rig->Publish(Resolving(Firing("w", Severity::kWarning)));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(rig.ChangesIn("a"), ElementsAre("w firing", "w resolved"));
  EXPECT_THAT(rig.ChangesIn("b"), ElementsAre("i firing", "w firing"));
}

TEST(Outbox, KeepsWhatWasNotDeliveredForTheNextProcess) {
  const SilentPort dead;
  const Receiver receiver;
  DeliveryRig rig;
  rig.Start("job: first\n" + Webhook("http://" + dead.address()));
  rig->Publish(Firing("a"));
  rig.Start("job: second\n" + Webhook(receiver.url()));
  receiver.AwaitAccepted(1);
  rig->Publish(Resolving(Firing("a")));
  const std::vector<Json> bodies = receiver.AwaitAccepted(2);
  EXPECT_THAT(ChangesOf(bodies), ElementsAre("a firing", "a resolved"));
  EXPECT_EQ(bodies[1]["job"], "first");
  EXPECT_EQ(bodies[1]["resolved_step"], "20");
}

TEST(Outbox, LosesNothingToAReceiverThatFailsHalfItsRequests) {
  Receiver receiver;
  receiver.FailShare(0.5);
  DeliveryRig rig;
  rig.Start(Webhook(receiver.url()));
  for (int i = 0; i < 6; ++i) rig->Publish(Resolving(Firing(std::to_string(i))));
  EXPECT_TRUE(rig.Drain());
  std::set<std::string> fired;
  for (const Json& body : receiver.Accepted()) {
    EXPECT_EQ(fired.insert(body["id"].text()).second, body["state"] == "firing");
  }
  EXPECT_EQ(receiver.Accepted().size(), 12);
  EXPECT_EQ(rig->Counts().outputs[0].failed_attempts, receiver.requests().size() - 12);
  EXPECT_THAT(rig.log(), HasSubstr("warning: output webhook: HTTP status 503; trying again"));
}

TEST(Outbox, ADeadReceiverHoldsUpNoOther) {
  const SilentPort dead;
  const Receiver live;
  DeliveryRig rig;
  rig.Start("outputs:\n- webhook: {url: 'http://" + dead.address() + "', timeout: 1h}\n" +
            "- webhook: {url: 'http://" + dead.address() + "', timeout: 0.05s}\n" +
            "- webhook: " + live.url());
  rig->Publish(Firing("a"));
  rig->Publish(Firing("b"));
  live.AwaitAccepted(2);
  EXPECT_TRUE(Eventually([&] { return rig->Counts().outputs[1].failed_attempts > 0; }));
  EXPECT_THAT(rig.log(), HasSubstr("output webhook-2: Timeout was reached"));
  EXPECT_FALSE(rig.Drain(0.05));
  EXPECT_EQ(rig->Counts().outputs[0].pending, 2);
}

TEST(Outbox, WaitsAsLongAsRetryAfterAsksEvenWhileDraining) {
  int count = 0;
  const Receiver receiver([&](const HttpRequest&) {
    return count++ == 0 ? HttpResponse{429, "", {{"Retry-After", "1"}}} : HttpResponse();
  });
  DeliveryRig rig;
  rig.Start(Webhook(receiver.url())).Publish(Firing("a"));
  ASSERT_TRUE(Eventually([&] { return rig->Counts().outputs[0].failed_attempts > 0; }));
  EXPECT_TRUE(rig.Drain());
  const auto requests = receiver.requests();
  ASSERT_EQ(requests.size(), 2);
  EXPECT_GE(requests[1].time - requests[0].time, std::chrono::seconds(1));
}

TEST(Outbox, OneBadMessageHoldsUpNoOther) {
  const Receiver receiver([](const HttpRequest& request) {
    const std::string id = Json::Parse(request.body)["id"].text();
    return HttpResponse{id == "invalid" ? 400 : id == "crashes" ? 500 : 200};
  });
  DeliveryRig rig;
  rig.Start(Webhook(receiver.url()));
  for (const char* id : {"invalid", "crashes", "fine"}) rig->Publish(Firing(id));
  EXPECT_THAT(ChangesOf(receiver.AwaitAccepted(1)), ElementsAre("fine firing"));
  EXPECT_EQ(rig->Counts().outputs[0].refused, 1);
  EXPECT_THAT(rig.log(), HasSubstr("refused alert invalid (non_finite) for good: HTTP status 400"));
}

TEST(Outbox, AMendedConfigGetsWhatWasRejectedAndANewOutputWhatIsFiring) {
  const Receiver receiver([](const HttpRequest& request) {
    return HttpResponse{request.headers.at("authorization") == "right" ? 200 : 401};
  });
  DeliveryRig rig;
  rig.Start(Webhook(receiver.url(), "headers: {Authorization: wrong}"));
  rig->Publish(Firing("a"));
  rig->Publish(Resolving(Firing("b")));
  EXPECT_FALSE(rig.Drain());
  EXPECT_THAT(rig.log(), HasSubstr("error: output webhook: HTTP status 401; check its settings"));

  EXPECT_THROW(rig->Reconfigure(rig.ConfigOf(Webhook("${TRAINRULES_UNSET}"))), DeliveryError);
  rig->Reconfigure(rig.ConfigOf("outputs: [file: new, webhook: {url: '" + receiver.url() +
                                "', headers: {Authorization: right}}]"));
  EXPECT_TRUE(rig.Drain());
  EXPECT_EQ(receiver.Accepted().size(), 3);
  EXPECT_THAT(rig.ChangesIn("new"), ElementsAre("a firing"));
}

TEST(Outbox, ResolvesWhatARestartedWatcherNoLongerFinds) {
  DeliveryRig rig;
  rig.Start(kToFile).Publish(Firing("gone"));
  rig->Publish(Firing("stays"));
  EXPECT_TRUE(rig.Drain());
  rig.Start(kToFile).Publish(Firing("stays"));
  rig->ResolveForgotten();
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(rig.ChangesIn("alerts.jsonl"),
              ElementsAre("gone firing", "stays firing", "gone resolved"));
}

TEST(Outbox, StartsANewLineAfterATornOne) {
  DeliveryRig rig;
  rig.dir().Write("alerts.jsonl", "{\"id\": \"to");
  rig.Start(kToFile).Publish(Firing("a"));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(ReadFile(rig.PathOf("alerts.jsonl")), HasSubstr("\"to\n{\"id\": \"a\""));
}

TEST(Outbox, SecretsReachNeitherTheLogNorTheState) {
  const Receiver echo([](const HttpRequest& request) {
    return HttpResponse{403, request.target + request.body};
  });
  ::setenv("TRAINRULES_TEST_URL", (echo.url() + "/s3cret-url\n").c_str(), 1);
  DeliveryRig rig;
  rig.dir().Write("key", "\xEF\xBB\xBFs3cret-key\r\n");
  rig.Start(R"(outputs:
    - slack: ${TRAINRULES_TEST_URL}
    - webhook: {url: "${TRAINRULES_TEST_URL}", headers: {Token: {file: key}}}
    - pagerduty: {url: "${TRAINRULES_TEST_URL}", routing_key: {file: key}})");
  rig->Publish(Firing("a"));
  EXPECT_FALSE(rig.Drain());
  rig.Stop();
  std::set<std::string> tokens;
  for (auto& request : echo.requests()) tokens.insert(request.target + request.headers["token"]);
  EXPECT_THAT(tokens, ElementsAre("/s3cret-url", "/s3cret-urls3cret-key"));
  EXPECT_THAT(rig.log(), AllOf(HasSubstr("403"), Not(HasSubstr("s3cret"))));
  EXPECT_THAT(ReadFile(rig.PathOf("state/alerts.sqlite")), HasSubstr("alert a"));
  for (const auto& file : fs::directory_iterator(rig.PathOf("state"))) {
    EXPECT_THAT(ReadFile(file), Not(HasSubstr("s3cret")));
  }
}

TEST(StateFolder, KeepsASecondWatcherOut) {
  DeliveryRig rig;
  rig.Start(kToFile);
  const auto start_second = [&] { Dispatcher({}, {rig.PathOf("state")}); };
  EXPECT_THAT(start_second, ThrowsMessage<DeliveryError>(HasSubstr("another watcher is using it")));
  rig.Stop();
  EXPECT_NO_THROW(start_second());
}

TEST(StateFolder, OpensFormat1) {
  DeliveryRig rig;
  Execute(rig.PathOf("state/alerts.sqlite"), ReadFile(ProjectPath("tests/fixtures/state-1.sql")));
  rig.Start(kToFile + "actions: [stop_file: STOP]");
  EXPECT_FALSE(rig->Publish(Firing("sent")));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(rig.ChangesIn("alerts.jsonl"), ElementsAre("waiting firing"));
  EXPECT_FALSE(fs::exists(rig.PathOf("STOP")));
}

TEST(StateFolder, LeavesALaterFormatAndAStrangeDatabaseAlone) {
  DeliveryRig rig;
  const std::string path = rig.PathOf("state/alerts.sqlite");
  rig.Start(kToFile);
  rig.Stop();
  for (const auto& [sql, error] : {std::pair("PRAGMA user_version = 2", "a later release wrote it"),
                                   std::pair("PRAGMA application_id = 0", "another program's")}) {
    Execute(path, sql);
    const std::string before = ReadFile(path);
    EXPECT_THAT([&] { rig.Start(kToFile); }, ThrowsMessage<DeliveryError>(HasSubstr(error)));
    EXPECT_EQ(ReadFile(path), before);
  }
}

TEST(StateFolder, ADamagedOneIsKeptAndAlertsStillGoOut) {
  DeliveryRig rig;
  const std::string rubbish(5000, 'x');
  const std::string path = rig.dir().Write("state/alerts.sqlite", rubbish);
  rig.Start(kToFile).Publish(Firing("a"));
  EXPECT_FALSE(rig.Drain());
  EXPECT_THAT(rig.ChangesIn("alerts.jsonl"), ElementsAre("a firing"));
  EXPECT_THAT(rig.log(),
              HasSubstr("cannot save the state in " + path + ": file is not a database"));
  EXPECT_EQ(ReadFile(path), rubbish);
}

TEST(StateFolder, ActionsWaitUntilItCanBeWritten) {
  DeliveryRig rig;
  const std::string obstacle = rig.dir().Write("state", "");
  rig.Start(kToFile + "actions: [command: [sh, -c, 'cat >> ran']]");
  rig->Publish(Firing("over"));
  rig->Publish(Firing("lasts"));
  EXPECT_FALSE(rig.Drain());
  EXPECT_THAT(rig.log(), HasSubstr("error: cannot save the state"));
  EXPECT_THAT(rig.ChangesIn("alerts.jsonl"), ElementsAre("over firing", "lasts firing"));
  EXPECT_THAT(rig.ChangesIn("ran"), IsEmpty());

  rig->Publish(Resolving(Firing("over")));
  fs::remove(obstacle);
  EXPECT_TRUE(Eventually([&] { return rig.Drain(); }));
  EXPECT_THAT(rig.ChangesIn("ran"), ElementsAre("lasts firing"));
  EXPECT_THAT(rig.log(), HasSubstr("can be written again"));
}

TEST(StateFolder, SavesWhatAFullDiskRefusedOnceThereIsRoom) {
  const Receiver receiver;
  DeliveryRig rig;
  rig.Start(Webhook(receiver.url()));
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{0, usual.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &full);
  rig->Publish(Firing("a"));
  const bool sent_and_failed = Eventually(
      [&] { return receiver.Accepted().size() == 1 && !rig->Counts().state_error.empty(); });
  ::setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_TRUE(sent_and_failed);
  EXPECT_TRUE(Eventually([&] { return rig.Drain(); }));

  EXPECT_FALSE(rig.Start(Webhook(receiver.url())).Publish(Firing("a")));
  EXPECT_TRUE(rig.Drain());
  EXPECT_EQ(receiver.requests().size(), 1);
}

}  // namespace
}  // namespace trainrules::testing
