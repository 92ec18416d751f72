// The watcher on files that come, grow, change and go.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <future>
#include <random>

#include "cli/config/embedded.h"
#include "outputs/json.h"
#include "tests/support/events.h"
#include "tests/support/watch_rig.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

const std::string kEvents = "events.out.tfevents.1";

std::string Losses(int64_t from, const std::vector<double>& values, double time = 1.7e9) {
  std::string bytes;
  for (const double value : values) {
    bytes += ScalarRecord("loss", from, value, time + static_cast<double>(from));
    ++from;
  }
  return bytes;
}

std::string Checkpoint(const std::string& step) {
  return ReadFile(
      ProjectPath("tests/fixtures/checkpoints/diverged/checkpoint-" + step + "/model.safetensors"));
}

class AnyFormat : public ::testing::TestWithParam<const char*> {};

// Files grow one after another, in pieces that end anywhere.
TEST_P(AnyFormat, GivesTheReportOfRunHoweverItsBytesArrive) {
  const fs::path named = ProjectPath(GetParam());
  const fs::path source = fs::is_directory(named) ? named : named.parent_path();
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(source)) {
    if (entry.is_regular_file() && (source == named || entry.path() == named))
      names.push_back(entry.path().lexically_relative(source));
  }
  std::ranges::sort(names, NaturalLess);
  std::mt19937 random(7);
  WatchRig rig;
  rig.Start();
  for (const std::string& name : names) {
    const std::string bytes = ReadFile(source / name);
    for (size_t at = 0; at == 0 || at < bytes.size();) {
      const size_t length = 1 + random() % (bytes.size() / 2 + 1);
      rig.Append(name, std::string_view(bytes).substr(at, length));
      at += length;
      rig.Settle();
    }
  }
  const Json watched = Json::Parse(ReportAsJson(rig.Finish(), Version()));
  const Json run = RunJson(rig.PathOf(""));
  ASSERT_NE(run["runs"].size(), 0);
  for (const char* key : {"verdict", "runs", "alerts", "problems"}) {
    EXPECT_EQ(watched[key].text(), run[key].text()) << key;
  }
  EXPECT_THAT(rig.Fired(), ::testing::UnorderedElementsAreArray(AlertsOf(run)));
}

INSTANTIATE_TEST_SUITE_P(
    Follow, AnyFormat,
    ::testing::Values("examples/demo/run", "tests/fixtures/torch/restart",
                      "tests/fixtures/tensorflow/v2", "tests/fixtures/smdebug/diverged",
                      "tests/fixtures/checkpoints/diverged", "tests/fixtures/mlflow/mlruns",
                      "tests/fixtures/wandb/run-loop.wandb", "tests/fixtures/kineto/slow_loader",
                      "tests/fixtures/tf_profile/slow_input",
                      "tests/fixtures/tf_profile/old_slow_input",
                      "tests/fixtures/tfdbg/curt_health", "tests/fixtures/tfprof/binary",
                      "tests/fixtures/smprofiler/framework"));

TEST(Follow, FindsAFolderThatComesLaterByHintsOrByPollingAlone) {
  for (const bool use_events : {true, false}) {
    WatchRig rig("", use_events);
    rig.Start();
    rig.Append("exp/rank_0/" + kEvents, Losses(0, {3, 2}));
    ASSERT_TRUE(rig.StepUntil([&] { return rig->Status().samples == 2; }));
    rig.Append("exp/rank_1/" + kEvents, Losses(0, {3, 2}));
    ASSERT_TRUE(rig.StepUntil([&] { return rig->Status().samples == 4; }));
    rig.Append("exp/rank_0/" + kEvents, Losses(2, {NAN}));
    ASSERT_TRUE(rig.StepUntil([&] { return !rig.changes().empty(); }));
    EXPECT_EQ(rig.changes()[0].alert.run, "exp");
    EXPECT_THAT(rig.ActedOn(), ElementsAre("non_finite@2"));
  }
}

TEST(Follow, TextIsJudgedLineByLineOnceItCanBeTold) {
  for (const auto& [start, rest] : std::vector<std::pair<std::string, std::string>>{
           {"step,lo", "ss\n1,3\n2,2\n3,nan\n"},
           {"{\"step\": 1, \"loss\": 3}\n{\"st", "ep\": 3, \"loss\": NaN}\n"},
           {"Loading\n", "step 1 loss: 3.1\nstep 2 loss: 2.5\nstep 3 loss: nan\n"}}) {
    WatchRig rig;
    rig.Append("train.txt", start);
    rig.Start();
    rig.Append("train.txt", rest);
    EXPECT_TRUE(rig.StepUntil([&] { return !rig.changes().empty(); })) << start;
    EXPECT_THAT(rig.Fired(), ElementsAre("non_finite@3"));
  }
}

TEST(Follow, ALongerCopyOrANewHeaderRepeatsNothing) {
  WatchRig rig;
  rig.Write("a/" + kEvents, Losses(0, {3, NAN}));
  rig.Write("b/metrics.csv", "step,loss\n0,3\n1,2\n2,nan\n");
  rig.Start();
  rig.Write("a/.partial", Losses(0, {3, NAN, NAN}));
  fs::rename(rig.PathOf("a/.partial"), rig.PathOf("a/" + kEvents));
  rig.Write("b/metrics.csv", "");
  rig.Settle();
  rig.Write("b/metrics.csv", "acc,step,loss\n,0,3\n,1,2\n,2,nan\n0.5,3,nan\n");
  rig.Settle();
  EXPECT_THAT(rig.Fired(), ElementsAre("non_finite@1", "non_finite@2"));
  EXPECT_EQ(rig->Status().samples, 3 + 5);
  EXPECT_THAT(rig->Status().firing, SizeIs(2));
}

TEST(Follow, ANewJobInTheSameFileIsPagedForAgain) {
  WatchRig rig;
  rig.Write(kEvents, Losses(0, {3, 2, 1, NAN}));
  rig.Start();
  rig.Write(kEvents, Losses(0, {4, NAN}, 1.8e9));
  rig.Settle();
  EXPECT_THAT(rig.Fired(), ElementsAre("non_finite@3", "non_finite@1"));
  EXPECT_THAT(rig.ActedOn(), ElementsAre("non_finite@1"));
  rig.Start();
  EXPECT_THAT(rig.Fired(), SizeIs(2));
}

TEST(Follow, SoIsARerunWithTheSameSeed) {
  WatchRig rig;
  rig.Write("log.csv", "step,loss\n0,3\n1,2\n2,nan\n");
  rig.Start();
  rig.Write("log.csv", "step,loss\n0,3\n1,2\n2,1.5\n3,1.2\n4,nan\n");
  rig.Settle();
  EXPECT_THAT(rig.ActedOn(), ElementsAre("non_finite@4"));
  rig.Write("log.csv", "step,loss\n0,3\n1,2\n2,1.5\n3,1.2\n4,1\n5,nan\n");
  rig.Start();
  EXPECT_THAT(rig.Fired(), ElementsAre("non_finite@2", "non_finite@4", "non_finite@5"));
}

TEST(Acting, NeverOnOldLogsThatAreCopiedIn) {
  WatchRig rig;
  rig.Start();
  rig.Write("old/" + kEvents, Losses(0, {3, 2, NAN}));
  rig.Settle();
  rig.Write("new/" + kEvents, Losses(0, {3, NAN}, UnixSeconds()));
  rig.Settle();
  EXPECT_THAT(rig.Fired(), SizeIs(2));
  EXPECT_THAT(rig.ActedOn(), ElementsAre("non_finite@1"));
}

TEST(Follow, ARunKeepsItsIdsWhenASiblingRenamesIt) {
  WatchRig rig;
  rig.Write("slurm-1.out", "step 1 loss: 3.1\nstep 2 loss: 2.5\nstep 3 loss: nan\n");
  rig.Start();
  rig.Write("slurm-2.out", "step 1 loss: 4.1\nstep 2 loss: 3.5\nstep 3 loss: 2.0\n");
  rig.Settle();
  EXPECT_THAT(rig->Status().runs, SizeIs(2));
  EXPECT_THAT(rig.Fired(), ElementsAre("non_finite@3"));
}

TEST(Follow, ZerosAtTheEndAreReadAgainLater) {
  const std::string line = "3,nan\n";
  for (const auto& [name, start, rest] :
       std::vector<std::array<std::string, 3>>{{kEvents, Losses(1, {3, 2}), Losses(3, {NAN})},
                                               {"log.csv", "step,loss\n1,3\n2,2\n", line}}) {
    WatchRig rig;
    rig.Write(name, start);
    rig.Start();
    rig.Append(name, std::string(rest.size(), '\0'));
    rig.Settle();
    rig.Write(".whole", start + rest);
    fs::rename(rig.PathOf(".whole"), rig.PathOf(name));
    rig.Settle();
    EXPECT_THAT(rig.Fired(), ElementsAre("non_finite@3")) << name;
  }
}

TEST(Follow, DamageIsRaisedOnceAndWhatFollowsIsRead) {
  WatchRig rig;
  rig.Write(kEvents, Losses(0, {3}));
  rig.Start();
  rig.Append(kEvents, std::string(40, 'x') + Losses(1, {2}));
  rig.Settle();
  rig.Append(kEvents, Losses(2, {NAN}));
  rig.Settle();
  EXPECT_THAT(rig.Fired(), ElementsAre("damaged_input@0", "non_finite@2"));
  EXPECT_EQ(rig->Status().damaged_inputs, 1);
}

TEST(Follow, ADeletedCheckpointStillCountsAfterARestart) {
  WatchRig rig;
  rig.Write("checkpoint-1/model.safetensors", Checkpoint("50"));
  rig.Write("checkpoint-2/model.safetensors", Checkpoint("150"));
  rig.Start();
  const uint64_t samples = rig->Status().samples;
  fs::remove_all(rig.PathOf("checkpoint-1"));
  rig.Write("checkpoint-3/model.safetensors", Checkpoint("150"));
  rig.Settle();
  fs::remove_all(rig.PathOf("checkpoint-2"));
  rig.Start();
  EXPECT_EQ(rig->Status().samples, samples / 2 * 3);
  ASSERT_THAT(rig->Status().firing, SizeIs(1));
  EXPECT_EQ(rig->Status().firing[0].step, 2);

  // With no later one left, they were another job's.
  fs::remove_all(rig.PathOf("checkpoint-3"));
  rig.Write("checkpoint-1/model.safetensors", Checkpoint("50"));
  rig.Start();
  EXPECT_EQ(rig->Status().samples, samples / 2);
}

TEST(Follow, ACopyOfTheHistoryThatReplacesTheLastIsNoRestart) {
  const auto state = [](int steps) {
    std::string entries;
    for (int step = 1; step <= steps; ++step) {
      entries += fmt::format("{}{{\"loss\": {}, \"step\": {}}}", step == 1 ? "" : ",\n",
                             step == 2 ? "NaN" : "1", step);
    }
    return "{\n\"log_history\": [\n" + entries + "\n]\n}\n";
  };
  WatchRig rig;
  rig.Write("checkpoint-3/trainer_state.json", state(3));
  rig.Start();
  rig.Write("checkpoint-6/trainer_state.json", state(6));
  fs::remove_all(rig.PathOf("checkpoint-3"));
  rig.Settle();
  EXPECT_THAT(rig.Fired(), ElementsAre("non_finite@2"));
  EXPECT_EQ(rig->Status().samples, 6);
}

TEST(Follow, ASleepingRunWakesWhenItGrows) {
  WatchRig rig;
  for (int run = 0; run < 50; ++run)
    rig.Write(fmt::format("{}/{}", run, kEvents), Losses(0, {3, 2}));
  rig.Start();
  for (int run = 0; run < 50; ++run)
    rig.Append(fmt::format("{}/{}", run, kEvents), Losses(2, {NAN}));
  rig.Settle();
  EXPECT_THAT(rig.ActedOn(), SizeIs(50));
  EXPECT_EQ(rig->Status().samples, 150);
}

TEST(Acting, NeedsAFaultThatTheRunningJobStillHas) {
  WatchRig rig;
  rig.Write("resumed/" + kEvents, Losses(0, {3, 2, NAN}));
  rig.Write("went_on/" + kEvents, Losses(0, {3, 2, 1, NAN}));
  rig.Write("still_bad/" + kEvents, Losses(0, {3, 2, 1, 1, NAN}));
  rig.Start();
  EXPECT_THAT(rig.Fired(), SizeIs(3));
  EXPECT_THAT(rig.ActedOn(), IsEmpty());

  rig.Append("resumed/events.out.tfevents.2", Losses(1, {2, 1}, 1.8e9));
  rig.Append("went_on/events.out.tfevents.2", Losses(4, {1}, 1.8e9));
  rig.Append("still_bad/" + kEvents, Losses(5, {NAN}));
  rig.Settle();
  EXPECT_THAT(rig.ActedOn(), ElementsAre("non_finite@4"));
}

TEST(Follow, NeitherASearchNorAReadThatHangsHoldsUpTheCaller) {
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future().share();
  Monitor monitor(
      {.discover = [released] { return released.wait(), Discovery(); }, .on_news = [] {}});
  EXPECT_EQ(monitor.Take().found, nullptr);

  struct Counter : RunSink {
    void OnSamples(std::span<const Sample> samples) override { count += samples.size(); }
    void OnBatch(const Batch& /*batch*/) override {}
    size_t count = 0;
  } sink;
  const TempDir dir;
  dir.Write("events.out.tfevents.1", Losses(0, {3, 2}));
  dir.Write("events.out.tfevents.2", Losses(0, {3, 2, 1}));
  RunPlan plan =
      Discover({{dir.path()}}, [](const std::string&, Origin&) { return false; }).runs.at(0);
  plan.streams[0][0].open = [released, open = plan.streams[0][0].open](const ReadContext& context,
                                                                       const Origin& origin) {
    released.wait();
    return open(context, origin);
  };
  ThreadPool pool(3);
  FollowedRun run(plan, std::make_shared<SeriesTable>(nullptr),
                  std::make_shared<FollowContext>(pool, std::nullopt, [] {}));
  const auto pump_until = [&](size_t count) {
    // The clock is passed in, so the wait for the slow file takes no real time.
    const SteadyTime deadline = After(20);
    for (double now = 1; sink.count < count && Now() < deadline; ++now) run.Pump(now, sink);
  };
  pump_until(3);
  EXPECT_EQ(sink.count, 3);
  release.set_value();
  pump_until(5);
  EXPECT_EQ(sink.count, 5);
  EXPECT_TRUE(run.is_disordered());
}

}  // namespace
}  // namespace trainrules::testing
