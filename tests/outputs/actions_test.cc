#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>
#include <set>
#include <thread>

#include "outputs/actions/process.h"
#include "tests/support/delivery.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kRecord = "actions: [command: [sh, -c, 'cat >> ran']]";

// Prints the signals that it gets, and ends on SIGTERM unless it is stubborn.
class Trainer : public OutsideProgram {
 public:
  explicit Trainer(bool is_stubborn = false)
      : OutsideProgram({"sh", "-c",
                        std::string("trap 'echo USR1' USR1; trap 'echo TERM") +
                            (is_stubborn ? "" : "; exit") +
                            "' TERM; echo up; while :; do sleep 0.02; done"}) {
    AwaitOutput("up\n");
  }

  std::string pid_text() const { return std::to_string(pid()); }
};

TEST(Actions, RunOnceForAlertsThatFitAndMayAct) {
  DeliveryRig rig;
  const std::string config = R"(actions:
    - command: [sh, -c, 'cat >> critical']
    - command: {args: [sh, -c, 'cat >> named'], rules: "vanishing_*"})";
  AlertChange old = Firing("old");
  old.may_act = false;
  AlertChange named = Firing("named", Severity::kWarning);
  named.alert.rule = "vanishing_gradient";
  for (int restart = 0; restart < 2; ++restart) {
    rig.Start(config);
    for (const auto& change :
         {old, Firing("a"), Firing("a"), named, Firing("w", Severity::kWarning)})
      rig->Publish(change);
    EXPECT_TRUE(rig.Drain());
  }
  EXPECT_THAT(rig.ChangesIn("critical"), ElementsAre("a firing"));
  EXPECT_THAT(rig.ChangesIn("named"), ElementsAre("named firing"));
}

TEST(Actions, ADryRunOnlyTellsAndLeavesTheRealRunItsTurn) {
  Trainer trainer;
  DeliveryRig rig;
  const std::string config = "actions: [stop_file: control/STOP, command: [touch, touched], " +
                             ("signal: {pid: " + trainer.pid_text() + "}]");
  rig.Start(config, /*dry_run=*/true).Publish(Firing("a"));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(rig.log(),
              HasSubstr("stop_file for non_finite (a): dry run: would write control/STOP"));
  EXPECT_THAT(rig.log(), HasSubstr(trainer.pid_text() + " SIGTERM, after 2m SIGKILL"));
  EXPECT_FALSE(fs::exists(rig.PathOf("control")) || fs::exists(rig.PathOf("touched")));
  EXPECT_EQ(trainer.output(), "up\n");

  rig.Start(config).Publish(Firing("a"));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(rig.ChangesIn("control/STOP"), ElementsAre("a firing"));
  EXPECT_TRUE(fs::exists(rig.PathOf("touched")));
  EXPECT_EQ(trainer.Wait(), 0);
}

TEST(Actions, ACommandGetsItsArgumentsAsTheyAreAndItsFailuresAreTold) {
  DeliveryRig rig;
  ::setenv("TRAINRULES_TEST_WORD", "a b; $(c) *", 1);
  rig.Start(R"(actions:
    - command: [touch, "${TRAINRULES_TEST_WORD}", "$${HOME}", "${TRAINRULES_UNSET:-usual}"]
    - command: [./missing]
    - command: [sh, -c, 'exit 3']
    - command: {args: [sleep, 100], timeout: 0.1s})");
  rig->Publish(Firing("a"));
  EXPECT_TRUE(rig.Drain());
  for (const char* name : {"a b; $(c) *", "${HOME}", "usual"}) {
    EXPECT_TRUE(fs::exists(rig.PathOf(name))) << name;
  }
  EXPECT_THAT(rig.log(), HasSubstr("cannot run ./missing: No such file or directory"));
  EXPECT_THAT(rig.log(), HasSubstr("sh exited with status 3"));
  EXPECT_THAT(rig.log(), HasSubstr("sleep was killed after"));
  EXPECT_EQ(rig->Counts().actions[0].done, 1);
  EXPECT_EQ(rig->Counts().actions[3].failed, 1);
}

TEST(Actions, ASignalAsksForACheckpointThenStopsThenKills) {
  Trainer trainer(/*is_stubborn=*/true);
  DeliveryRig rig;
  rig.dir().Write("pid", trainer.pid_text() + "\r\n");
  const auto config = [](const std::string& times) {
    return "actions: [signal: {pid_file: pid, checkpoint_signal: SIGUSR1, " + times + "}]";
  };
  // Each restart takes up the stage where the last watcher ended.
  rig.Start(config("grace: 1h")).Publish(Firing("a"));
  trainer.AwaitOutput("USR1");
  EXPECT_FALSE(rig.Drain(0.2));
  EXPECT_EQ(trainer.output(), "up\nUSR1\n");
  rig.Start(config("grace: 0.1s, kill_after: 1h")).Publish(Firing("a"));
  trainer.AwaitOutput("TERM");
  rig.Start(config("grace: 0.1s, kill_after: 0.1s")).Publish(Firing("a"));
  EXPECT_EQ(trainer.Wait(), 128 + SIGKILL);
  EXPECT_EQ(trainer.output(), "up\nUSR1\nTERM\n");
}

TEST(Actions, ARestartOfTheJobCallsOffTheRestOfASignal) {
  Trainer trainer;
  DeliveryRig rig;
  rig.Start("actions: [signal: {checkpoint_signal: USR1, grace: 1h, pid: " + trainer.pid_text() +
            "}]");
  rig->Publish(Firing("a"));
  trainer.AwaitOutput("USR1");
  AlertChange restart = Resolving(Firing("a"));
  restart.alert.ended_by_restart = true;
  rig->Publish(restart);
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(rig.log(), HasSubstr("called off"));
  EXPECT_EQ(trainer.output(), "up\nUSR1\n");
}

TEST(Actions, ASignalSparesAProcessThatIsNewerThanThePidFile) {
  Trainer stranger;
  DeliveryRig rig;
  const std::string path = rig.dir().Write("pid", stranger.pid_text());
  fs::last_write_time(path, fs::last_write_time(path) - std::chrono::minutes(1));
  rig.Start("actions: [signal: {pid_file: pid}]").Publish(Firing("a"));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(rig.log(), HasSubstr("began after pid was written, so it is left alone"));
  EXPECT_EQ(stranger.output(), "up\n");
}

TEST(Actions, ASignalSparesAJobThatBeganAfterTheAlert) {
  DeliveryRig rig;
  rig.Start("").Publish(Firing("a"));
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // Start times are in ticks.
  Trainer successor;
  rig.dir().Write("pid", successor.pid_text());
  rig->Reconfigure(rig.ConfigOf("actions: [signal: {pid_file: pid}]"));
  EXPECT_TRUE(rig.Drain());
  EXPECT_THAT(rig.log(), HasSubstr("began after the alert"));
  EXPECT_EQ(successor.output(), "up\n");
}

TEST(Actions, AProcessIsKnownByMoreThanItsPid) {
  Trainer trainer;
  const Process process = Process::Find(trainer.pid()).value();
  const std::string identity = process.Identity();
  EXPECT_TRUE(Process::FindAgain(identity));
  EXPECT_FALSE(Process::FindAgain(std::string(identity).insert(identity.find(':') + 1, "1")));
  EXPECT_TRUE(process.Signal(SIGKILL));
  EXPECT_TRUE(Eventually([&] { return !process.IsRunning(); }));  // A zombie, until the Wait.
  trainer.Wait();
  EXPECT_FALSE(process.Signal(SIGTERM));
  for (const char* text : {"0", "-1", "", "12 13", "99999999999"}) EXPECT_FALSE(ParsePid(text));
}

TEST(Actions, NoneRunsTwiceAndNoAlertIsLostHoweverOftenTheWatcherIsKilled) {
  constexpr size_t kRounds = 20;
  constexpr size_t kNewPerRound = 4;
  DeliveryRig rig;
  const auto replay = [&](size_t count) {
    rig.Start(kRecord + "\noutputs: [file: alerts]");
    for (size_t i = 0; i < count; ++i) rig->Publish(Firing(std::to_string(i)));
    return rig.Drain();
  };
  const auto size_of_record = [&] {
    std::error_code ignored;
    return fs::file_size(rig.PathOf("ran"), ignored);
  };
  std::mt19937 random(1);
  for (size_t round = 1; round <= kRounds; ++round) {
    const auto before = size_of_record();
    const pid_t watcher = ::fork();
    ASSERT_GE(watcher, 0);
    if (watcher == 0) ::_exit(replay(round * kNewPerRound) ? 0 : 1);
    // In the thick of it, whatever the machine's speed.
    EXPECT_TRUE(Eventually([&] { return size_of_record() != before; }));
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 40'000));
    ::kill(watcher, SIGKILL);
    ::waitpid(watcher, nullptr, 0);
  }
  EXPECT_TRUE(replay(kRounds * kNewPerRound));

  const std::vector<std::string> ran = rig.ChangesIn("ran");
  EXPECT_EQ(std::set(ran.begin(), ran.end()).size(), ran.size());
  EXPECT_GE(ran.size(), kRounds * (kNewPerRound - 1));  // A kill can cost the one under way.
  const std::vector<std::string> sent = rig.ChangesIn("alerts");
  EXPECT_EQ(std::set(sent.begin(), sent.end()).size(), kRounds * kNewPerRound);
}

}  // namespace
}  // namespace trainrules::testing
