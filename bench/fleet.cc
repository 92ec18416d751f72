#include "bench/fleet.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <thread>

#include "bench/scalar_run.h"
#include "bench/timing.h"
#include "model/format.h"
#include "outputs/descriptor.h"
#include "outputs/thread.h"
#include "readers/follow/file_stamp.h"
#include "tests/support/outside_program.h"
#include "tests/support/watch_rig.h"

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;
using testing::AppendToFile;
using testing::OutsideProgram;

constexpr const char* kEvents = "events.out.tfevents.1";
constexpr int kSeriesOfRank = 200;

class ManyRanks {
 public:
  ManyRanks(const fs::path& folder, int64_t ranks) {
    // Ranks share their numbers, or making them would take longer than judging them.
    for (uint32_t seed = 0; seed < 16; ++seed) sources_.emplace_back(kSeriesOfRank, seed);
    for (int64_t rank = 0; rank < ranks; ++rank) {
      files_.push_back(folder / fmt::format("rank_{}", rank) / kEvents);
    }
  }

  int64_t last_step() const { return step_ - 1; }

  // With `ends_in_nan`, the last loss of some ranks is one.
  void Write(int64_t steps, bool ends_in_nan) {
    std::vector<std::string> bytes(sources_.size());
    for (const int64_t end = step_ + steps; step_ < end; ++step_) {
      for (size_t i = 0; i < bytes.size(); ++i) {
        const bool is_last = i == (files_.size() - 1) % bytes.size();
        bytes[i] += sources_[i].Step(step_, ends_in_nan && is_last && step_ == end - 1);
      }
    }
    for (size_t i = 0; i < files_.size(); ++i) AppendToFile(files_[i], bytes[i % bytes.size()]);
  }

  // The whole job would fill 12 GB of disk. A watcher looks again only at a file's two ends.
  void FreeWhatWasRead() const {
    constexpr off_t kKept = 128 << 10;
    for (const fs::path& path : files_) {
      const off_t length = static_cast<off_t>(fs::file_size(path)) - 2 * kKept;
      std::ignore = ::fallocate(Descriptor::Open(path, O_WRONLY).get(),
                                FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kKept, length);
    }
  }

 private:
  std::vector<ScalarRun> sources_;
  std::vector<fs::path> files_;
  int64_t step_ = 0;
};

void AwaitNan(OutsideProgram& watcher, int64_t step) {
  const SteadyTime deadline = After(600);
  const std::string mark = fmt::format("\"step\": {}, \"since_step\"", step);
  while (watcher.output().find(mark) == std::string::npos) {
    if (!watcher.IsRunning() || Now() > deadline) {
      throw std::runtime_error(fmt::format("the watcher missed the NaN at step {}", step));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

struct SweepTiming {
  int64_t runs = 0;
  std::vector<Timing> timings;
  fs::path folder;
};

// One run in ten ends in a NaN.
void GenerateSweep(const fs::path& folder, int64_t runs) {
  constexpr int64_t kSteps = 1000;
  std::vector<std::string> logs(10);
  for (uint32_t seed = 0; seed < logs.size(); ++seed) {
    ScalarRun run(10, seed);
    for (int64_t step = 0; step < kSteps; ++step) {
      logs[seed] += run.Step(step, seed == 0 && step == kSteps - 1);
    }
  }
  for (int64_t run = 0; run < runs; ++run) {
    AppendToFile(folder / fmt::format("trial_{}", run) / kEvents, logs[run % logs.size()]);
  }
}

void TimeSweep(const std::string& binary, SweepTiming& sweep) {
  const std::string output = sweep.folder.string() + ".json";
  sweep.timings.push_back(TimeCommand({binary, "run", sweep.folder, "--format", "json"}, output));
  const std::vector<std::string> verdicts =
      testing::Json::Parse(testing::ReadFile(output))["runs"].Pluck("verdict");
  const int64_t faulty = (sweep.runs + 9) / 10;
  if (std::ranges::count(verdicts, "failed") != faulty ||
      std::ranges::count(verdicts, "passed") != sweep.runs - faulty) {
    throw std::runtime_error("the verdicts are not those that were planted in " + output);
  }
}

}  // namespace

bool MeasureRanks(const Settings& settings, const fs::path& folder) {
  constexpr int64_t kStepsAtOnce = 50;
  constexpr int64_t kHistory = 1000;
  constexpr int kLiveSteps = 15;
  constexpr double kStepSeconds = 2;
  const int64_t ranks = settings.Scaled(1024);
  fs::remove_all(folder);
  ManyRanks job(folder, ranks);
  job.Write(kStepsAtOnce, /*ends_in_nan=*/true);
  OutsideProgram watcher({"taskset", "--cpu-list", std::to_string(::sched_getcpu()),
                          settings.binary, "watch", folder, "--format", "jsonl"});

  // Memory is at its level only once the rules' windows are full, so the job first runs ahead.
  AwaitNan(watcher, job.last_step());
  while (job.last_step() + 1 < kHistory) {
    job.FreeWhatWasRead();
    job.Write(kStepsAtOnce, /*ends_in_nan=*/true);
    AwaitNan(watcher, job.last_step());
  }
  const double cpu_before = CpuSeconds(watcher.pid());
  const double start = SteadySeconds();
  double written_at = 0;
  for (int step = 1; step <= kLiveSteps; ++step) {
    std::this_thread::sleep_until(After(start + kStepSeconds * step - SteadySeconds()));
    job.Write(1, /*ends_in_nan=*/step == kLiveSteps);
    written_at = SteadySeconds();
  }
  AwaitNan(watcher, job.last_step());
  const double delay = SteadySeconds() - written_at;
  const double share = (CpuSeconds(watcher.pid()) - cpu_before) / (kLiveSteps * kStepSeconds);
  const double megabytes = Megabytes(watcher.pid(), "VmHWM:");
  fs::remove_all(folder);
  fmt::print(
      "ranks: one watcher on one core, with {} of {} series\n"
      "  the first {} at once: {:.1f} s of CPU\n"
      "  {} more, one every {} s: {:.1f}% of the core; the last one's NaN was told after {:.2f} s\n"
      "  {:.0f} MB at peak\n",
      FormatCount(ranks, "rank"), kSeriesOfRank, FormatCount(kHistory, "step"), cpu_before,
      kLiveSteps, kStepSeconds, 100 * share, delay, megabytes);
  const bool keeps_up = Target("less than a step behind", share < 1 && delay < kStepSeconds);
  return Target("under 1,000 MB", megabytes < 1000) && keeps_up;
}

bool MeasureSweep(const Settings& settings, const fs::path& folder) {
  constexpr int kRepeats = 7;
  fs::remove_all(folder);
  std::vector<SweepTiming> sweeps;
  for (const int64_t runs : {settings.Scaled(100), 10 * settings.Scaled(100)}) {
    sweeps.push_back({runs, {}, folder / std::to_string(runs)});
    GenerateSweep(sweeps.back().folder, runs);
  }
  TimeCommand({"sync", "--file-system", folder}, "/dev/null");
  for (int i = 0; i < kRepeats; ++i) {
    for (SweepTiming& sweep : sweeps) TimeSweep(settings.binary, sweep);
  }
  fs::remove_all(folder);
  fmt::print("sweep: runs of 1,000 steps with 10 scalars each, median of {}\n", kRepeats);
  for (const SweepTiming& sweep : sweeps) {
    const Timing timing = Median(sweep.timings);
    fmt::print("  {:<12} {:.3f} s, {:.3f} s of CPU, {:.0f} MB at peak\n",
               FormatCount(sweep.runs, "run"), timing.seconds, timing.cpu_seconds,
               timing.peak_megabytes);
  }
  const Timing few = Median(sweeps.front().timings);
  const Timing many = Median(sweeps.back().timings);
  fmt::print("  {:.1f}x the time, and {:.1f}x the CPU\n", many.seconds / few.seconds,
             many.cpu_seconds / few.cpu_seconds);
  return Target("at most 10x the time", many.seconds <= 10 * few.seconds);
}

}  // namespace trainrules::bench
