#include "engine/clock/clock.h"

#include <gmock/gmock.h>

#include "cli/config/config.h"
#include "readers/series_table.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// A job whose time is simulated, a second at a time, under the default clock rules.
class Job : public ::testing::Test {
 protected:
  Job() { std::ranges::copy_if(config_.rules, std::back_inserter(rules_), IsClockRule); }

  void Log(const SeriesKey& key, int64_t at, double value = 1) {
    const Sample sample{&table_.Intern(key), at, 1.7e9 + now, value};
    pace_.Observe({&sample, 1});
  }
  // With `flushes` false, the disk does not see what was logged.
  void Wait(int seconds, bool flushes = true) {
    if (!clock_) clock_.emplace(rules_, ".", now, Headway());
    for (int i = 0; i < seconds; ++i, ++now) {
      if (flushes) clock_->Observe(now, pace_.headway());
      clock_->Tick(now, 1.7e9 + now);
    }
  }
  void Train(int steps) {
    for (int i = 0; i < steps; ++i, Wait(1)) Log({"loss"}, ++step);
  }
  void Evaluate(int seconds) {
    Wait(seconds);
    Log({"val_loss"}, step);
  }
  std::vector<std::string> Alerts() const {
    std::vector<std::string> alerts;
    for (const Alert& alert : clock_->judge().SoFar().alerts) {
      alerts.push_back(alert.rule + ": " + alert.message + (alert.resolved ? " (over)" : ""));
    }
    return alerts;
  }

  double now = 0;
  int64_t step = 0;

 private:
  Origins origins_;
  Config config_ = DefaultConfig(origins_);
  std::vector<Rule> rules_;
  SeriesTable table_{[this](Series& series) { config_.names.Place(series); }};
  Pace pace_;
  std::optional<Clock> clock_;
};

TEST_F(Job, HangsRecoversAndHangsAgain) {
  Train(20);
  Evaluate(10);
  Train(10);
  Wait(400);
  Train(10);
  Wait(400);
  EXPECT_THAT(Alerts(), ElementsAre("hang: no new step for 301 s, since step 30 (over)",
                                    "hang: no new step for 301 s, since step 40"));
}

TEST_F(Job, IsGivenTimeForItsFirstEvaluationAndLearnsFromIt) {
  Train(20);
  Evaluate(800);
  Train(20);
  Evaluate(3000);
  EXPECT_THAT(Alerts(), IsEmpty());
}

TEST_F(Job, AWriterThatBuffersIsLearnedFromWhenItsBytesArrive) {
  Train(5);
  Evaluate(1);
  for (const int buffered : {200, 200, 900}) {
    for (int i = 0; i < buffered; ++i, Wait(1, /*flushes=*/false)) Log({"loss"}, ++step);
    Wait(1);
  }
  EXPECT_THAT(Alerts(), IsEmpty());
}

TEST_F(Job, ReadingsOfTheGpuAndRepeatsOfAStepAreNoProgress) {
  Train(20);
  Evaluate(1);
  for (int i = 0; i < 2000; ++i, Wait(1)) {
    Log({"utilization.gpu [%]", "", "0"}, i, 100);
    Log({"loss"}, step);
  }
  EXPECT_THAT(Alerts(), ElementsAre("hang: no new step for 301 s, since step 20"));
}

TEST_F(Job, NamesTheWorkerFurthestBehind) {
  for (step = 1; step <= 20; ++step, Wait(1)) {
    for (const char* worker : {"rank_0", "rank_1", "rank_2"}) {
      if (step < 20 || worker != std::string("rank_1")) Log({"loss", worker}, step);
    }
  }
  Wait(2000);
  EXPECT_THAT(Alerts(),
              ElementsAre("hang: no new step for 901 s, since step 20; rank_1 is furthest behind",
                          "stalled_training: nothing has been written for 1801 s, since step 20"));
}

TEST_F(Job, ThatNeverStartsIsToldApartFromOneThatHangs) {
  Wait(4000);
  Train(1);
  EXPECT_THAT(Alerts(), ElementsAre(::testing::MatchesRegex("max_initialization_time: .*over.")));
}

}  // namespace
}  // namespace trainrules::testing
