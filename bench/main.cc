// Times `rules run`, with the default rules, beside `cat` of the same page-cached files, and
// `rules profile` on generated traces.
//
// Usage: trainrules_bench RULES_BINARY DATA_FOLDER [CASE...]

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "bench/cases.h"
#include "bench/profile_cases.h"
#include "bench/timing.h"
#include "bench/watch.h"
#include "model/format.h"
#include "tests/support/harness.h"

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;

constexpr size_t kRepeats = 7;
constexpr double kMostMegabytes = 100;

Timing Median(std::vector<Timing> timings) {
  std::ranges::sort(timings, {}, &Timing::seconds);
  Timing median = timings[timings.size() / 2];
  median.peak_megabytes = std::ranges::max(timings, {}, &Timing::peak_megabytes).peak_megabytes;
  return median;
}

double SumOf(const testing::Json& items, const std::string& key) {
  double sum = 0;
  for (const testing::Json& item : items.items()) sum += item[key].number();
  return sum;
}

void GenerateOnce(const Case& input, const fs::path& folder) {
  const std::string marker = folder.string() + ".done";
  if (fs::exists(marker)) return;
  fmt::print(stderr, "Generating {}\n", folder.string());
  fs::remove_all(folder);
  input.generate(folder);
  TimeCommand({"sync", "--file-system", folder}, marker);  // Write-back would disturb the timing.
}

// Returns whether the targets are met.
bool Measure(const Case& input, const std::string& binary, const fs::path& folder) {
  GenerateOnce(input, folder);
  std::vector<std::string> cat = {"cat"};
  double megabytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    cat.push_back(entry.path());
    megabytes += static_cast<double>(entry.file_size()) / 1e6;
  }

  const std::string output = folder.string() + ".json";
  std::vector<Timing> cat_timings;
  std::vector<Timing> own_timings;
  TimeCommand(cat, "/dev/null");  // Fills the page cache.
  for (size_t i = 0; i < kRepeats; ++i) {
    cat_timings.push_back(TimeCommand(cat, "/dev/null"));
    own_timings.push_back(TimeCommand({binary, "run", folder, "--format", "json"}, output));
  }
  const Timing base = Median(cat_timings);
  const Timing own = Median(own_timings);
  const testing::Json report = testing::Json::Parse(testing::ReadFile(output));
  if (own.exit_code != 1 || report["problems"].size() != 0 ||
      testing::AlertsOf(report) != std::vector{fmt::format("non_finite@{}", input.fault_step)}) {
    throw std::runtime_error("the planted NaN is not the one finding in " + output);
  }

  const double ratio = own.seconds / base.seconds;
  const double sample_rate = SumOf(report["runs"], "samples") / 1e6 / own.seconds;
  const double byte_rate = megabytes / own.seconds;
  bool met = ratio <= input.target;
  std::string target = fmt::format("within {}x cat", input.target);
  if (input.measure != Case::Measure::kTimesCat) {
    const bool in_bytes = input.measure == Case::Measure::kMegabytesPerSecond;
    met = (in_bytes ? byte_rate : sample_rate) >= input.target;
    target = fmt::format("{} {}", input.target, in_bytes ? "MB/s" : "million samples/s");
  }
  met = met && own.peak_megabytes < kMostMegabytes;
  fmt::print(
      "{}: {} ({:.0f} MB)\n"
      "  cat    {:.3f} s\n"
      "  rules  {:.3f} s ({:.2f}x cat), {:.3f} s of CPU, {:.0f} MB/s, {:.3g} million samples/s\n"
      "         {:.0f} MB at peak, {}\n"
      "  target {} in under {} MB: {}\n",
      input.name, input.description, megabytes, base.seconds, own.seconds, ratio, own.cpu_seconds,
      byte_rate, sample_rate, own.peak_megabytes,
      FormatCount(static_cast<uint64_t>(SumOf(report["rules"], "evaluations")), "rule evaluation"),
      target, kMostMegabytes, met ? "met" : "NOT MET");
  return met;
}

int Main(const std::vector<std::string>& words) {
  if (words.size() < 2) throw std::runtime_error("usage: RULES_BINARY DATA_FOLDER [CASE...]");
  std::vector<Case> cases = AllCases();
  const auto is_chosen = [&](std::string_view name) {
    return words.size() == 2 || std::find(words.begin() + 2, words.end(), name) != words.end();
  };
  std::erase_if(cases, [&](const Case& input) { return !is_chosen(input.name); });
  if (cases.empty() && !is_chosen(kTraceCase) && !is_chosen(kLargeTraceCase) &&
      !is_chosen("watch")) {
    throw std::runtime_error("there is no such case");
  }
  if (!cases.empty()) fmt::print("Medians of {} runs, taking turns with cat.\n", kRepeats);
  bool all_met = true;
  for (const Case& input : cases) {
    all_met = Measure(input, words[0], fs::path(words[1]) / input.name) && all_met;
  }
  for (const auto& [name, measure] :
       {std::pair(kTraceCase, &MeasureBesideHta), std::pair(kLargeTraceCase, &MeasureLargeTrace)}) {
    if (is_chosen(name)) all_met = measure(words[0], fs::path(words[1]) / name) && all_met;
  }
  if (is_chosen("watch")) all_met = MeasureWatch(words[0], fs::path(words[1]) / "watch") && all_met;
  return all_met ? 0 : 1;
}

}  // namespace
}  // namespace trainrules::bench

int main(int argc, char** argv) {
  try {
    return trainrules::bench::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 2;
  }
}
