#include <gmock/gmock.h>
#include <unistd.h>

#include "cli/config/yaml.h"
#include "tests/support/delivery.h"
#include "tests/support/events.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

class Sending : public ::testing::Test {
 protected:
  Sending() { dir.Write("run/events.out.tfevents.1", ScalarFile("loss", {3, 2, NAN, NAN, NAN})); }

  std::string Config(const std::string& yaml) {
    return dir.Write("c.yaml", "sources: [run]\n" + yaml);
  }

  TempDir dir;
  Receiver receiver;
};

TEST_F(Sending, RunDeliversItsAlertsAndRunsNoAction) {
  const CliResult result =
      Cli({"run", "--format", "json",
           Config("outputs: [webhook: '" + receiver.url() + "']\nactions: [stop_file: STOP]")});
  EXPECT_EQ(result.code, 1);
  EXPECT_EQ(result.err, "");
  const std::string id = Json::Parse(result.out)["alerts"][0]["id"].text();
  ASSERT_THAT(ChangesOf(receiver.Accepted()), ElementsAre(id + " firing"));
  EXPECT_THAT(receiver.Accepted()[0]["job"].text(), EndsWith(":" + dir.path() + "/run"));
  EXPECT_FALSE(fs::exists(dir.path() + "/STOP"));
}

TEST_F(Sending, RunPagesOnceForACauseThatFiredAfterItsConsequence) {
  const std::string config = Config("outputs: [slack: '" + receiver.url() + R"(']
rules:
  - {name: early, select: {name: loss}, when: step >= 2, caused_by: late}
  - {name: late, select: {name: loss}, when: step >= 1, for: 3}
packs: [])");
  EXPECT_THAT(AlertsOf(RunJson(config)), ElementsAre("early@2", "late@3"));
  ASSERT_EQ(receiver.Accepted().size(), 1);
  EXPECT_THAT(receiver.Accepted()[0]["text"].text(), HasSubstr("WARNING late at step 3"));
}

TEST_F(Sending, RunSaysWhatItCouldNotDeliverAndKeepsItsVerdict) {
  receiver.FailShare(1);
  const CliResult result =
      Cli({"run", Config("outputs: [webhook: {url: '" + receiver.url() + "', timeout: 0.5s}]")});
  EXPECT_EQ(result.code, 1);
  EXPECT_THAT(result.err, HasSubstr("error: output webhook: 1 message not delivered"));
}

TEST_F(Sending, AnUnsetVariableStopsOnlyItsOutput) {
  const std::string config = Config("outputs: [slack: '${TRAINRULES_UNSET}', file: alerts]");
  const std::string problem =
      "output slack: url: the environment variable TRAINRULES_UNSET is not set";
  EXPECT_EQ(Cli({"inspect", config}).code, 0);
  EXPECT_EQ(Cli({"list", "--config", config}).err, "");
  const CliResult checked = Cli({"check", config});
  EXPECT_EQ(checked.code, 0);
  EXPECT_THAT(checked.err, HasSubstr(problem));
  const CliResult ran = Cli({"run", config});
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, HasSubstr(problem));
  EXPECT_THAT(ReadFile(dir.path() + "/alerts"), HasSubstr("non_finite"));
  EXPECT_EQ(Cli({"check", config, "--send-test"}).code, 1);
}

TEST_F(Sending, CheckTriesEachOutputOnlyWhenAsked) {
  const std::string config = Config("outputs: [slack: '" + receiver.url() +
                                    "/s3cret', pagerduty: {routing_key: k, url: '" +
                                    receiver.url() + "'}]\nactions: [stop_file: STOP]");
  EXPECT_EQ(Cli({"check", config}).code, 0);
  EXPECT_EQ(receiver.requests().size(), 0);

  const CliResult sent = Cli({"check", "--send-test", config});
  EXPECT_EQ(sent.code, 0);
  EXPECT_THAT(sent.out, EndsWith("  slack: sent\n  pagerduty: sent\n"));
  const std::vector<Json> bodies = receiver.AwaitAccepted(3);
  EXPECT_THAT(bodies[0]["text"].text(), HasSubstr("This is a test"));
  EXPECT_EQ(bodies[2]["event_action"], "resolve");
  EXPECT_FALSE(fs::exists(dir.path() + "/STOP"));

  receiver.FailShare(1);
  const CliResult failed = Cli({"check", config, "--send-test"});
  EXPECT_EQ(failed.code, 1);
  EXPECT_THAT(failed.out,
              AllOf(HasSubstr("slack: failed: HTTP status 503"), Not(HasSubstr("s3cret"))));
  EXPECT_EQ(Cli({"check", Config(""), "--send-test"}).code, 2);
}

TEST_F(Sending, AWrongOutputOrActionIsRefusedWithItsPlace) {
  for (const auto& [yaml, error] : std::vector<std::pair<std::string, std::string>>{
           {"outputs: [slak: x]", "did you mean 'slack'?"},
           {"outputs: [slack]", "write each item as"},
           {"outputs: [{file: a, severity: info}]", "'severity' is a second"},
           {"outputs: [slack: {}]", "'url' is missing"},
           {"outputs: [slack: 'file:///a']", "must start with http:// or https://"},
           {"outputs: [slack: '${A B}']", "write a variable as"},
           {"outputs: [file: {path: a, severity: grave}]", "unknown severity"},
           {"outputs: [file: {path: a, name: n}, file: {path: b, name: n}]", "'n' is taken"},
           {"outputs: [slack: {url: '${A}', timeout: 0}]", "takes a time"},
           {"outputs: [slack: {url: '${A}', per_minute: -1}]", "whole number"},
           {R"(outputs: [webhook: {url: 'http://h', headers: {A: "a\nb: c"}}])", "line break"},
           {"outputs: [email: {url: 'smtp://h', from: a@h, to: 'b@h, c@h'}]", "plain address"},
           {"actions: [command: 'scancel 1']", "as a list"},
           {"actions: [signal: {}]", "either 'pid' or 'pid_file'"},
           {"actions: [signal: {pid: -1}]", "above 0"},
           {"actions: [signal: {pid_file: p, stop_signal: STOP}]", "unknown signal"},
           {"actions: [signal: {pid_file: p, grace: 1s}]", "'checkpoint_signal', which is missing"},
           {"actions: [stop_file: {path: a, rules: nonfinite}]", "did you mean 'non_finite'?"}}) {
    const CliResult result = Cli({"check", Config(yaml)});
    EXPECT_EQ(result.code, 2) << yaml;
    EXPECT_THAT(result.err, AllOf(HasSubstr("c.yaml:2:"), HasSubstr(error)));
  }
}

TEST(Deploy, TheConfigsInTheManifestsAreValid) {
  const std::string job = ReadFile(ProjectPath("configs/deploy/kubernetes-job.yaml"));
  Origins origins;
  const Yaml map = ParseYaml("job", job.substr(0, job.find("\n---\n")), origins);
  const TempDir dir;
  for (std::string config : {map.Require("data").Require("config.yaml").Text(),
                             ReadFile(ProjectPath("configs/deploy/watch.yaml"))}) {
    // With the actions that they suggest.
    for (size_t at = config.find("\n# actions:"); at != std::string::npos;
         at = config.find("\n# ", at))
      config.erase(at + 1, 2);
    const CliResult result = Cli({"check", dir.Write("c.yaml", config)});
    EXPECT_EQ(result.code, 0) << result.err;
    EXPECT_THAT(config, HasSubstr("\nactions:"));
  }
}

TEST(Deploy, TheDockerfileInstallsWhatTheBuildNeeds) {
  const std::string dev = ReadFile(ProjectPath("dev"));
  const size_t start = dev.find('\n', dev.find("BUILD_PACKAGES=("));
  std::istringstream packages(dev.substr(start, dev.find(')', start) - start));
  const std::string dockerfile = ReadFile(ProjectPath("configs/deploy/Dockerfile"));
  size_t count = 0;
  for (std::string package; packages >> package && package != "libgtest-dev"; ++count) {
    // Those from GoogleTest on are for the tests.
    if (package == "ccache") continue;
    EXPECT_THAT(dockerfile, HasSubstr(" " + package));
  }
  EXPECT_GT(count, 10);
}

TEST_F(Sending, TheImagesRootIsEnoughToJudgeAndDeliver) {
  if (::geteuid() != 0) GTEST_SKIP() << "chroot needs root";
  const std::string binary = fs::read_symlink("/proc/self/exe").replace_filename("rules");
  OutsideProgram make({ProjectPath("configs/deploy/make-root.sh"), binary, dir.path()});
  ASSERT_EQ(make.Wait(), 0) << make.output();
  // A container's runtime supplies this file.
  dir.Write("etc/hosts", "127.0.0.1 localhost\n");
  Config("outputs: [webhook: 'http://localhost" + receiver.url().substr(receiver.url().rfind(':')) +
         "']");
  fs::permissions(dir.path(), fs::perms::others_exec, fs::perm_options::add);

  OutsideProgram rules(
      {"chroot", "--userspec=65532:65532", dir.path(), "/usr/bin/rules", "run", "/c.yaml"});
  EXPECT_EQ(rules.Wait(), 1) << rules.output();
  EXPECT_EQ(receiver.Accepted().size(), 1) << rules.output();
  EXPECT_FALSE(fs::exists(dir.path() + "/bin/sh"));
}

}  // namespace
}  // namespace trainrules::testing
