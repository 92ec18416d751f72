#include "bench/throughput.h"

#include <fmt/core.h>

#include <cstdio>
#include <fstream>

#include "bench/peers.h"
#include "bench/timing.h"
#include "model/format.h"
#include "model/text.h"
#include "tests/support/harness.h"

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;

constexpr size_t kRepeats = 7;
constexpr size_t kPeerRepeats = 3;
constexpr double kMostMegabytes = 100;

struct Result {
  Timing cat;
  Timing own;
  std::optional<Timing> peer;
  double megabytes = 0;
  double samples = 0;
  double evaluations = 0;
};

double SumOf(const testing::Json& items, const std::string& key) {
  double sum = 0;
  for (const testing::Json& item : items.items()) sum += item[key].number();
  return sum;
}

// Returns the alerts that it must give. They are kept beside the folder, which marks it as whole.
std::string GenerateOnce(const Case& input, int64_t steps, const fs::path& folder) {
  const std::string marker = folder.string() + ".alerts";
  if (!fs::exists(marker) || !fs::exists(folder)) {
    fmt::print(stderr, "Generating {}\n", folder.string());
    fs::remove(marker);
    fs::remove_all(folder);
    const std::string alerts = Join(input.generate(folder, steps), " ");
    TimeCommand({"sync", "--file-system", folder}, "/dev/null");  // Write-back would disturb it.
    std::ofstream(marker) << alerts;
  }
  return testing::ReadFile(marker);
}

Result Time(const Case& input, const Settings& settings, int64_t steps, const fs::path& folder) {
  const std::string alerts = GenerateOnce(input, steps, folder);
  Result result;
  std::vector<std::string> cat = {"cat"};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    cat.push_back(entry.path());
    result.megabytes += static_cast<double>(entry.file_size()) / 1e6;
  }

  const std::string output = folder.string() + ".json";
  std::vector<Timing> cats;
  std::vector<Timing> own;
  std::vector<Timing> peers;
  TimeCommand(cat, "/dev/null");  // Fills the page cache.
  for (size_t i = 0; i < kRepeats; ++i) {
    cats.push_back(TimeCommand(cat, "/dev/null"));
    own.push_back(TimeCommand({settings.binary, "run", folder, "--format", "json"}, output));
    if (!input.peer || !settings.with_peers || i >= kPeerRepeats) continue;
    const auto finding = input.peer->finding;
    peers.push_back(TimePeer(input.peer->name, folder,
                             finding != nullptr ? std::optional(finding(steps)) : std::nullopt));
  }
  result.cat = Median(cats);
  result.own = Median(own);
  if (!peers.empty()) {
    result.peer = Median(peers);
    result.peer->peak_megabytes = peers.back().peak_megabytes;  // The first may have run pip.
  }

  const testing::Json report = testing::Json::Parse(testing::ReadFile(output));
  if (result.own.exit_code != 1 || report["problems"].size() != 0 ||
      Join(testing::AlertsOf(report), " ") != alerts) {
    throw std::runtime_error(fmt::format("{} should have just {}", output, alerts));
  }
  result.samples = SumOf(report["runs"], "samples");
  result.evaluations = SumOf(report["rules"], "evaluations");
  return result;
}

bool MeetsOwnTarget(Case::Measure measure, double target, const Result& result) {
  const double seconds = result.own.seconds;
  switch (measure) {
    case Case::Measure::kTimesCat:
      return Target(fmt::format("within {}x cat", target), seconds <= target * result.cat.seconds);
    case Case::Measure::kMillionSamplesPerSecond:
      return Target(fmt::format("{} million samples/s", target),
                    result.samples / 1e6 >= target * seconds);
    case Case::Measure::kMegabytesPerSecond:
      return Target(fmt::format("{} MB/s", target), result.megabytes >= target * seconds);
    case Case::Measure::kMilliseconds:
      return Target(fmt::format("under {} ms", target), 1000 * seconds < target);
  }
  return false;
}

bool MeasureTenfold(const Case& input, Settings settings, const Result& small,
                    const fs::path& folder) {
  settings.with_peers = false;
  const Result large = Time(input, settings, 10 * settings.Scaled(input.steps), folder);
  fs::remove_all(folder);
  const double ratio = large.own.seconds / small.own.seconds;
  // Where `cat` slows more than tenfold, the files no longer fit the page cache.
  fmt::print("  tenfold      {:.3f} s ({:.1f}x; cat {:.1f}x), {:.0f} MB at peak\n",
             large.own.seconds, ratio, large.cat.seconds / small.cat.seconds,
             large.own.peak_megabytes);
  const bool met = Target("at most 10x the time", ratio <= 10);
  if (!input.has_flat_memory) return met;
  return Target("within 1.25x the memory",
                large.own.peak_megabytes <= 1.25 * small.own.peak_megabytes) &&
         met;
}

}  // namespace

bool MeasureThroughput(const Case& input, const Settings& settings, const fs::path& folder) {
  const int64_t steps = settings.Scaled(input.steps);
  const auto folder_for = [&](int64_t size) { return fmt::format("{}-{}", folder.native(), size); };
  const Result result = Time(input, settings, steps, folder_for(steps));
  const Timing& own = result.own;
  fmt::print(
      "{}: {} in each of {} ({:.1f} MB), median of {}\n"
      "  cat          {:.3f} s\n"
      "  rules        {:.3f} s ({:.2f}x cat), {:.3f} s of CPU, {:.0f} MB at peak\n"
      "               {:.0f} MB/s, {:.3g} million samples/s, {}\n",
      input.name, input.description, FormatCount(steps, "step"), result.megabytes, kRepeats,
      result.cat.seconds, own.seconds, own.seconds / result.cat.seconds, own.cpu_seconds,
      own.peak_megabytes, result.megabytes / own.seconds, result.samples / 1e6 / own.seconds,
      FormatCount(static_cast<uint64_t>(result.evaluations), "rule evaluation"));
  bool met = true;
  if (result.peer && input.peer) {
    const Timing& peer = *result.peer;
    fmt::print("  {:<12} {:.3f} s ({:.1f}x ours), {:.3f} s of CPU, {:.0f} MB at peak\n",
               input.peer->name, peer.seconds, peer.seconds / own.seconds, peer.cpu_seconds,
               peer.peak_megabytes);
    met = Target(fmt::format("{}x as fast as {}", input.peer->target, input.peer->name),
                 peer.seconds >= input.peer->target * own.seconds);
  }
  if (input.measure) met = MeetsOwnTarget(*input.measure, input.target, result) && met;
  met = Target(fmt::format("under {} MB", kMostMegabytes), own.peak_megabytes < kMostMegabytes) &&
        met;
  return (!settings.tenfold || MeasureTenfold(input, settings, result, folder_for(10 * steps))) &&
         met;
}

}  // namespace trainrules::bench
