#include "bench/watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "bench/timing.h"
#include "tests/support/events.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"
#include "tests/support/watch_rig.h"

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;
using testing::AppendToFile;
using testing::OutsideProgram;
using testing::ScalarRecord;

constexpr const char* kEvents = "events.out.tfevents.1";

void Sleep(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

const char* Verdict(bool met) { return met ? "met" : "NOT MET"; }

// Each NaN comes after enough good steps to end the last alert, and is timed to a webhook.
bool MeasureLatency(const std::string& binary, const fs::path& folder) {
  constexpr size_t kAlerts = 200;
  const testing::Receiver receiver;
  AppendToFile(folder / "c.yaml", "sources: [data]\noutputs: [webhook: {url: '" + receiver.url() +
                                      "', send_resolved: false, severity: critical}]\n");
  int64_t step = 0;
  const auto log = [&](double loss) {
    AppendToFile(folder / "data" / kEvents, ScalarRecord("loss", step++, loss));
  };
  log(3);
  OutsideProgram watcher({binary, "watch", folder / "c.yaml", "--state", folder / "state"});
  watcher.AwaitOutput("watching");
  std::mt19937 random(1);
  std::vector<double> delays;
  while (delays.size() < kAlerts) {
    for (int good = 0; good < 12; ++good) log(1 + 2 / std::sqrt(static_cast<double>(step)));
    Sleep(std::uniform_real_distribution(0.0, 0.06)(random));
    const SteadyTime written = Now();
    log(NAN);
    receiver.AwaitAccepted(delays.size() + 1);
    delays.push_back(
        std::chrono::duration<double, std::milli>(receiver.requests().back().time - written)
            .count());
  }
  std::ranges::sort(delays);
  const double p99 = delays[kAlerts * 99 / 100];
  fmt::print("  write to webhook, {} alerts: median {:.1f} ms, p99 {:.1f} ms; target 100 ms: {}\n",
             kAlerts, delays[kAlerts / 2], p99, Verdict(p99 <= 100));
  return p99 <= 100;
}

bool MeasureIdle(const std::string& binary, const fs::path& folder, int runs) {
  constexpr int kFiles = 3000;
  constexpr double kSeconds = 20;
  for (int file = 0; file < kFiles; ++file) {
    AppendToFile(folder / fmt::format("exp_{}/rank_{}", file % runs, file / runs) / kEvents,
                 testing::ScalarFile("loss", {5, 4, 3, 2, 1}));
  }
  OutsideProgram watcher({binary, "watch", folder});
  watcher.AwaitOutput("watching 3,000 files");
  Sleep(kSeconds);  // Files that were just written are still polled often.
  const double before = CpuSeconds(watcher.pid());
  Sleep(kSeconds);
  const double percent = 100 * (CpuSeconds(watcher.pid()) - before) / kSeconds;
  const double megabytes = Megabytes(watcher.pid(), "VmRSS:");
  const bool met = percent < 1 && megabytes < 50;
  fmt::print("  {} idle files in {} runs: {:.2f}% of a core, {:.0f} MB; target 1% and 50 MB: {}\n",
             kFiles, runs, percent, megabytes, Verdict(met));
  return met;
}

// A NaN ends each million steps, and its alert shows that the watcher has read that far.
bool MeasureMemory(const std::string& binary, const fs::path& folder) {
  constexpr int64_t kMillion = 1'000'000;
  OutsideProgram watcher({binary, "watch", folder, "--format", "jsonl"});
  std::mt19937 random(2);
  std::normal_distribution<double> noise(0, 0.02);
  std::vector<double> megabytes;
  for (int64_t end = kMillion; end <= 10 * kMillion; end += kMillion) {
    std::string bytes;
    for (int64_t step = end - kMillion + 1; step <= end; ++step) {
      const double loss = (2 + 8 / std::sqrt(static_cast<double>(step))) * (1 + noise(random));
      bytes += ScalarRecord("loss", step, step == end ? NAN : loss);
    }
    AppendToFile(folder / kEvents, bytes);
    watcher.AwaitOutput(fmt::format("\"step\": {},", end));
    megabytes.push_back(Megabytes(watcher.pid(), "VmRSS:"));
  }
  const bool met = megabytes.back() < 1.1 * megabytes.front();
  fmt::print("  {:.1f} MB after 1 million steps and {:.1f} MB after 10 million; target flat: {}\n",
             megabytes.front(), megabytes.back(), Verdict(met));
  return met;
}

}  // namespace

bool MeasureWatch(const Settings& settings, const fs::path& folder) {
  const std::string& binary = settings.binary;
  fmt::print("watch: with the default rules\n");
  fs::remove_all(folder);
  bool met = MeasureLatency(binary, folder / "latency");
  for (const int runs : {1, 3000})
    met = MeasureIdle(binary, folder / fmt::format("idle-{}", runs), runs) && met;
  met = MeasureMemory(binary, folder / "long") && met;
  fs::remove_all(folder);
  return met;
}

}  // namespace trainrules::bench
