// The same data must give the same alerts however its bytes arrive, on any number of threads.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

// Between them, these use every kind of state that the engine has.
constexpr std::string_view kConfig = R"yaml(
sources: [data]
rules:
  - name: spike
    select: {collection: losses}
    when: value > median(previous(value), 9) + 3 * mad(previous(value), 9, at_least=4)
    resolve_after: 3
    message: "{value} against {mean(value, 7 steps)}, {slope(value, 5)}, {ema(value, 0.3)}"
  - name: odd_layer
    select: {collection: gradients}
    with: {loss: {collection: losses, mode: train}}
    when: l2 > 1.5 * median(l2 across layers) and mean(loss.value, 3) > min(loss.value, so_far)
    for: 2
  - name: odd_worker
    select: {collection: [losses, weights]}
    when: l2 > 1.3 * mean(l2 across workers) or streak(l2 == max(l2 across layers)) == 5
  - name: busy_spell
    select: {collection: gpu_utilization}
    when: mean(value, 10s) > 60
    required: false
)yaml";

class RandomRun {
 public:
  RandomRun(uint64_t seed, const TempDir& dir) : random_(seed), dir_(dir) {}

  void Write() {
    for (int rank = 0, ranks = 1 + Below(3); rank < ranks; ++rank) {
      const std::string folder = fmt::format("data/tb/rank_{}/events.out.tfevents.", rank);
      dir_.Write(folder + "1", Spoil(EventFile(0, 60 + Below(60), 0.3 * rank)));
      if (Below(2) == 0) dir_.Write(folder + "2", Spoil(EventFile(Below(60), 130, 500 + rank)));
    }
    WriteTrial();
    std::string log = "timestamp, index, utilization.gpu [%]\r\n";
    for (int second = 0; second < 240; ++second) {
      log += fmt::format("2023/11/14 22:{}:{:02}.000, 0, {} %\r\n", 13 + second / 60, second % 60,
                         Below(101));
    }
    dir_.Write("data/tb/gpu.csv", log.substr(0, log.size() - Below(8)));
  }

 private:
  int Below(int limit) { return static_cast<int>(random_() % static_cast<uint64_t>(limit)); }
  double Value() { return Below(150) == 0 ? NAN : std::exp(Below(2000) / 1000.0); }

  std::vector<float> Values(size_t count) {
    std::vector<float> values(count, static_cast<float>(Value()));
    for (size_t i = 0; i < count; i += 97) values[i] = static_cast<float>(Below(100)) / 50;
    return values;
  }

  std::string EventFile(int first_step, int end_step, double delay) {
    std::string file = VersionRecord();
    for (int step = first_step; step < end_step; ++step) {
      const double time = 1.7e9 + delay + step;
      file += ScalarRecord("train/loss", step, Value(), time);
      for (int layer = 0; layer < 4; ++layer) {
        if (Below(10) > 0)
          file += ScalarRecord(fmt::format("grad_norm/fc{}", layer), step, Value(), time);
      }
      if (step % 10 == 0) file += ScalarRecord("val/loss", step, Value(), time);
      if (step % 20 == 0) file += HistogramRecord("fc0.weight/grad", step, Values(9));
      if (step % 50 == 0) file += TensorRecord("fc0.weight", step, Values(20'000 + Below(999)));
    }
    return file;
  }

  void WriteTrial() {
    dir_.Write(fmt::format("data/trial/{}", kSmdebugCollectionsPath), SmdebugCollections());
    for (int step = 0; step < 6; ++step) {
      for (const char* worker : {"worker_0", "worker_1"}) {
        std::string events = SmdebugRecord("MSELoss_output_0", step, Values(1));
        events += SmdebugRecord("Net_fc.weight", step, Values(Below(12) == 0 ? 600'000 : 50));
        events += SmdebugRecord("smdebug/reductions/l2/gradient/Net_fc.weight", step, Values(1));
        dir_.Write("data/trial/" + SmdebugEventPath(step, worker), events);
        dir_.Write("data/trial/" + SmdebugIndexPath(step, worker),
                   SmdebugIndex(step, events.size()));
      }
    }
  }

  std::string Spoil(std::string file) {
    for (int flips = Below(3); flips > 0; --flips) file[random_() % file.size()] ^= 0x10;
    if (Below(4) == 0) file.erase(random_() % file.size(), Below(300));
    if (Below(3) == 0) file.resize(file.size() - Below(40));
    if (Below(5) == 0) file.append(Below(200), '\0');
    return file;
  }

  std::mt19937_64 random_;
  const TempDir& dir_;
};

class SplitProperty : public ::testing::TestWithParam<uint64_t> {};

TEST_P(SplitProperty, ResultsDependOnTheDataAlone) {
  const uint64_t seed = GetParam();
  const TempDir dir;
  RandomRun(seed, dir).Write();
  const std::string config = dir.Write("config.yaml", kConfig);

  const std::string report = ReportWhen(config, {});
  const std::string dump = DumpWhen(config, {});
  ASSERT_THAT(Json::Parse(report)["alerts"].Pluck("rule"),
              ::testing::IsSupersetOf({"spike", "odd_layer", "odd_worker"}));
  for (const Arrival& arrival : {Arrival{2, 0, seed}, Arrival{7, 0, seed}, Arrival{1, 90, seed},
                                 Arrival{3, 3000, seed}, Arrival{2, 200'000, seed}}) {
    SCOPED_TRACE(fmt::format("seed {}, {} jobs, pieces of up to {} bytes", seed, arrival.jobs,
                             arrival.most_bytes));
    ASSERT_TRUE(ReportWhen(config, arrival) == report);
    ASSERT_TRUE(DumpWhen(config, arrival) == dump);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, SplitProperty, ::testing::Range<uint64_t>(0, 25));

TEST(Split, RealFilesCanArriveAByteAtATime) {
  for (const char* folder : {"torch/values", "torch/restart", "tensorflow", "smdebug"}) {
    const std::string path = ProjectPath("tests/fixtures/") + folder;
    EXPECT_EQ(DumpWhen(path, {.most_bytes = 1}), DumpWhen(path, {})) << folder;
    EXPECT_EQ(ReportWhen(path, {.most_bytes = 1}), ReportWhen(path, {})) << folder;
  }
}

}  // namespace
}  // namespace trainrules::testing
