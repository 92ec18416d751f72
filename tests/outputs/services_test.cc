#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "model/text.h"
#include "outputs/thread.h"
#include "tests/support/delivery.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

const std::string kRoutingKey = "0123456789abcdef0123456789abcdef";

// The mocks refuse what the services' documentation rules out. Json::Parse refuses bad UTF-8.

HttpServer::Handler Service(double spacing, const HttpServer::Handler& answer) {
  return [=, next = SteadyTime()](const HttpRequest& request) mutable -> HttpResponse {
    if (Now() < std::exchange(next, After(spacing))) return {429, "", {{"Retry-After", "1"}}};
    try {
      if (request.method == "POST" && request.headers.at("content-type") == "application/json") {
        return answer(request);
      }
    } catch (const std::exception&) {
      // A missing key or bad JSON.
    }
    return {400, "invalid_payload"};
  };
}

HttpResponse Slack(const HttpRequest& request) {
  const std::string text = Json::Parse(request.body)["text"].text();
  if (CountCharacters(text) > 4000 || text.find_first_of("<>") != std::string::npos) return {400};
  for (size_t at = 0; (at = text.find('&', at)) != std::string::npos; ++at) {
    const std::string escape = text.substr(at, text.find(';', at) - at);
    if (escape != "&amp" && escape != "&lt" && escape != "&gt") return {400};
  }
  return {200, "ok"};
}

HttpResponse PagerDuty(const HttpRequest& request) {
  const Json event = Json::Parse(request.body);
  bool is_valid = request.body.size() <= 512'000 && event["routing_key"] == kRoutingKey &&
                  event["dedup_key"].text().size() <= 255;
  if (event["event_action"] != "resolve") {
    const Json& payload = event["payload"];
    const std::set<std::string> severities = {"critical", "error", "warning", "info"};
    is_valid &= event["event_action"] == "trigger" && payload["summary"].text().size() <= 1024 &&
                !payload["source"].text().empty() &&
                severities.contains(payload["severity"].text());
  }
  return {is_valid ? 202 : 400};
}

std::string Repeated(const std::string& text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

std::vector<std::string> SlackTitles(const Receiver& slack) {
  std::vector<std::string> titles;
  for (const Json& body : slack.Accepted()) {
    titles.push_back(body["text"].text().substr(0, body["text"].text().find(" at step")));
  }
  return titles;
}

TEST(Slack, SaysWhatWhereAndSinceWhenWithinItsLimits) {
  const Receiver slack(Service(1, Slack));
  DeliveryRig rig;
  rig.Start("job: exp7\noutputs: [slack: '" + slack.url() + "']");
  rig->Publish(Firing("quiet", Severity::kInfo));
  rig->Publish(Firing("a"));
  AlertChange markup = Firing("b");
  markup.alert.message = "<!channel> *x* \xFF" + Repeated("é&", 9000);
  rig->Publish(markup);
  EXPECT_TRUE(rig.Drain());

  ASSERT_EQ(slack.requests().size(), 2);
  const std::vector<Json> bodies = slack.AwaitAccepted(2);
  EXPECT_THAT(
      bodies[0]["text"].text(),
      AllOf(StartsWith("CRITICAL non_finite at step 12 (exp7)\n  alert a\n"),
            HasSubstr("train/loss"), HasSubstr("began at step 11"), HasSubstr("Lower the")));
  EXPECT_THAT(bodies[1]["text"].text(),
              AllOf(HasSubstr("&lt;!channel&gt; *x* \\xff"), EndsWith("…")));
  EXPECT_EQ(bodies[1]["mrkdwn"], "false");
}

TEST(Slack, OneCauseIsOnePageWhileTheFileGetsEverything) {
  const Receiver slack(Service(0, Slack));
  DeliveryRig rig;
  const std::string config =
      "outputs: [file: all, slack: {url: '" + slack.url() + "', per_minute: 0}]";
  rig.Start(config).Publish(Firing("cause", Severity::kWarning));
  rig->Publish(Firing("follows", Severity::kWarning, "cause"));
  EXPECT_TRUE(rig.Drain());
  rig.Start(config).Publish(Firing("follows too", Severity::kWarning, "follows"));
  rig->Publish(Firing("graver", Severity::kCritical, "cause"));
  rig->Publish(Firing("unheard", Severity::kInfo));
  rig->Publish(Firing("of the unheard", Severity::kWarning, "unheard"));
  rig->Publish(Resolving(Firing("follows", Severity::kWarning, "cause")));
  rig->Publish(Resolving(Firing("cause", Severity::kWarning)));
  EXPECT_TRUE(rig.Drain());

  EXPECT_THAT(SlackTitles(slack),
              ElementsAre("WARNING non_finite", "CRITICAL non_finite", "WARNING non_finite",
                          "Resolved: WARNING non_finite"));
  EXPECT_THAT(slack.Accepted()[2]["text"].text(), HasSubstr("alert of the unheard"));
  EXPECT_THAT(
      slack.Accepted()[3]["text"].text(),
      HasSubstr("led to    WARNING non_finite at step 12\n            CRITICAL non_finite"));
  EXPECT_EQ(rig.ChangesIn("all").size(), 8);
  EXPECT_EQ(rig->Counts().outputs[1].folded, 1);
}

TEST(Slack, AConsequencePagesIfItsCauseWasRefused) {
  const Receiver slack([](const HttpRequest& request) {
    return HttpResponse{request.body.find("alert cause") == std::string::npos ? 200 : 400,
                        "invalid_payload"};
  });
  DeliveryRig rig;
  rig.Start("outputs: [slack: {url: '" + slack.url() + "', per_minute: 0}]");
  rig->Publish(Firing("cause"));
  rig->Publish(Firing("follows", Severity::kWarning, "cause"));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(SlackTitles(slack), ElementsAre("WARNING non_finite"));
  EXPECT_THAT(rig.log(), HasSubstr("HTTP status 400 (invalid_payload)"));
}

TEST(Slack, AGraverAlertOvertakesLesserOnes) {
  const SilentPort stuck;
  const Receiver slack(Service(0, Slack));
  DeliveryRig rig;
  rig.Start("outputs: [slack: 'http://" + stuck.address() + "']");
  for (const char* id : {"under way", "waits"}) rig->Publish(Firing(id, Severity::kWarning));
  rig->Publish(Firing("graver"));
  rig->Reconfigure(rig.ConfigOf("outputs: [slack: {url: '" + slack.url() + "', per_minute: 0}]"));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(SlackTitles(slack),
              ElementsAre("WARNING non_finite", "CRITICAL non_finite", "WARNING non_finite"));
}

TEST(Slack, AFaultThatIsOverTakesOneMessage) {
  const Receiver slack(Service(0, Slack));
  DeliveryRig rig;
  rig.Start("outputs: [slack: '" + slack.url() + "']").Publish(Resolving(Firing("a")));
  EXPECT_TRUE(rig.Drain());
  ASSERT_EQ(slack.requests().size(), 1);
  EXPECT_THAT(slack.Accepted().at(0)["text"].text(), HasSubstr("recovered at step 20"));
}

TEST(PagerDuty, TriggersAndResolvesOneIncidentForEachJob) {
  const Receiver pager(Service(0.5, PagerDuty));
  const std::string outputs =
      "outputs: [pagerduty: {url: '" + pager.url() + "', routing_key: " + kRoutingKey + "}]";
  DeliveryRig rig;
  AlertChange huge = Firing("a");
  huge.alert.message = Repeated("é", 400'000);
  rig.Start("job: one\n" + outputs).Publish(Firing("quiet", Severity::kWarning));
  rig->Publish(huge);
  rig->Publish(Resolving(huge));
  EXPECT_TRUE(rig.Drain());
  std::this_thread::sleep_for(std::chrono::milliseconds(500));  // The jobs share the key's limit.
  DeliveryRig other;
  other.Start("job: two\n" + outputs).Publish(Firing("a"));
  EXPECT_TRUE(other.Drain());

  ASSERT_EQ(pager.requests().size(), 3);
  const std::vector<Json> events = pager.AwaitAccepted(3);
  EXPECT_EQ(events[0]["payload"]["source"], "one");
  EXPECT_EQ(events[1]["event_action"], "resolve");
  EXPECT_EQ(events[1]["dedup_key"], events[0]["dedup_key"].text());
  EXPECT_NE(events[2]["dedup_key"].text(), events[0]["dedup_key"].text());
}

TEST(Alertmanager, HoldsAnAlertAsLongAsItIsResent) {
  DeliveryRig rig;
  const std::string address = SilentPort().address();
  const std::string routes = "route: {receiver: nobody}\nreceivers: [{name: nobody}]\n";
  OutsideProgram server({"prometheus-alertmanager", "--config.file",
                         rig.dir().Write("am.yml", routes), "--storage.path", rig.PathOf("am"),
                         "--web.listen-address", address, "--cluster.listen-address="});
  server.AwaitOutput("Listening on");
  const auto active = [&] {
    return Json::Parse(HttpGet("http://" + address + "/api/v2/alerts").body);
  };
  const auto config = [&](const std::string& resend) {
    return "job: exp7\noutputs: [alertmanager: {url: 'http://" + address + "/', resend: " + resend +
           "}]";
  };

  AlertChange change = Firing("a");
  change.alert.run = "a \"run\" \xFF";
  rig.Start(config("1m")).Publish(change);
  EXPECT_TRUE(rig.Drain());
  ASSERT_EQ(active().size(), 1);
  EXPECT_EQ(active()[0]["labels"]["alertname"], "non_finite");
  EXPECT_EQ(active()[0]["labels"]["job"], "exp7");
  EXPECT_THAT(active()[0]["annotations"]["summary"].text(), HasSubstr("at step 12"));

  // Also by a restarted watcher, and as the same alert.
  std::set<std::string> updates;
  rig.Start(config("0.05s"));
  EXPECT_TRUE(Eventually([&] {
    for (const std::string& time : active().Pluck("updatedAt")) updates.insert(time);
    return updates.size() > 3;
  }));
  rig->Reconfigure(rig.ConfigOf(config("1m")));
  EXPECT_TRUE(Eventually([&] { return active().size() == 1; }));

  rig->Publish(Resolving(change));
  EXPECT_TRUE(rig.Drain());
  EXPECT_TRUE(Eventually([&] { return active().size() == 0; }));
  EXPECT_EQ(rig.log(), "");
}

class MailServer {
 public:
  explicit MailServer(std::vector<std::string> words = {})
      : program_(WithScript(std::move(words))) {
    program_.AwaitOutput("}\n");
  }

  std::string Config(const std::string& more) const {
    const std::string port = Json::ParseLines(program_.output())[0]["port"].text();
    return "outputs: [email: {url: 'smtp://127.0.0.1:" + port +
           "', from: rules@example.com, per_minute: 0, " + more + "}]\n";
  }

  std::vector<Json> mails() const {
    const std::vector<Json> lines = Json::ParseLines(program_.output());
    return {lines.begin() + 1, lines.end()};
  }

 private:
  static std::vector<std::string> WithScript(std::vector<std::string> words) {
    words.insert(words.begin(), {"/usr/bin/python3", ProjectPath("tests/support/smtp_server.py")});
    return words;
  }

  OutsideProgram program_;
};

TEST(Email, KeepsUsersTextAsTextAndReachesTheMailboxesThatExist) {
  const MailServer server;
  DeliveryRig rig;
  AlertChange change = Firing("a");
  change.alert.run = "é\r\nBcc: other@example.com =?UTF-8?Q?x?=";
  change.alert.message = "a = b. " + Repeated("→.", 2000);
  rig.Start("job: exp7\n" + server.Config("to: [a@example.com, gone@example.com, b@example.com]"));
  rig->Publish(change);
  rig->Publish(Resolving(change));
  EXPECT_TRUE(rig.Drain()) << rig.log();

  const std::vector<Json> mails = server.mails();
  ASSERT_EQ(mails.size(), 2);
  EXPECT_EQ(mails[0]["to"], R"(["a@example.com","b@example.com"])");
  EXPECT_EQ(mails[0]["headers"]["Subject"],
            R"(CRITICAL non_finite at step 12 in run é\x0d\x0aBcc: other@example.com )"
            "=?UTF-8?Q?x?= (exp7)");
  EXPECT_FALSE(mails[0]["headers"].Has("Bcc"));
  EXPECT_EQ(mails[0]["is_ascii"], "true");
  EXPECT_THAT(mails[0]["body"].text(), HasSubstr(change.alert.message));
  EXPECT_EQ(mails[1]["headers"]["In-Reply-To"],
            std::string(Trim(mails[0]["headers"]["Message-ID"].text())));
}

TEST(Email, TimesOutOnAServerThatNeverConfirms) {
  const MailServer server;
  DeliveryRig rig;
  rig.Start(server.Config("to: stuck@example.com, timeout: 0.3s")).Publish(Firing("a"));
  EXPECT_TRUE(Eventually([&] { return rig->Counts().outputs[0].error == "Timeout was reached"; }));
}

TEST(Email, SendsAPasswordOnlyOverTlsToAServerThatItTrusts) {
  DeliveryRig rig;
  OutsideProgram openssl({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                          "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=test", "-addext",
                          "subjectAltName=IP:127.0.0.1", "-out", rig.PathOf("ca.pem"), "-keyout",
                          rig.PathOf("key.pem")});
  ASSERT_EQ(openssl.Wait(), 0) << openssl.output();
  const MailServer plain;
  const MailServer secure({rig.PathOf("ca.pem"), rig.PathOf("key.pem")});
  const auto error_with = [&](const MailServer& server, const std::string& more) {
    rig.Start(server.Config("to: a@example.com, username: ml, " + more)).Publish(Firing("a"));
    rig.Drain();
    return rig->Counts().outputs[0].error;
  };
  EXPECT_THAT(error_with(plain, "password: hunter2"), HasSubstr("SSL level"));
  EXPECT_THAT(error_with(secure, "password: hunter2"), HasSubstr("certificate"));
  EXPECT_THAT(error_with(secure, "password: wrong, ca_file: ca.pem"), HasSubstr("login denied"));
  EXPECT_THAT(secure.mails(), IsEmpty());
  EXPECT_EQ(error_with(secure, "password: hunter2, ca_file: ca.pem"), "");
  EXPECT_EQ(secure.mails().size(), 1);
  EXPECT_THAT(plain.mails(), IsEmpty());
  EXPECT_THAT(rig.log(), Not(HasSubstr("hunter2")));
}

}  // namespace
}  // namespace trainrules::testing
