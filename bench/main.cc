// Measures the product on inputs that it generates. `./dev bench` runs it.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <functional>

#include "bench/cases.h"
#include "bench/fleet.h"
#include "bench/profile_cases.h"
#include "bench/throughput.h"
#include "bench/timing.h"
#include "bench/watch.h"
#include "model/text.h"
#include "tests/support/harness.h"

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;

struct Benchmark {
  std::string name;
  // Works in the folder, prints its figures, and returns whether they meet their targets.
  std::function<bool(const Settings&, const fs::path&)> measure;
};

bool RunScript(std::string_view script, std::vector<std::string> words) {
  words.insert(words.begin(),
               {testing::ProjectPath("bench/with_frameworks.sh"), testing::ProjectPath(script)});
  return TimeCommand(std::move(words), "").exit_code == 0;
}

bool MeasureGates(const Settings& settings, const fs::path& folder) {
  return RunScript("bench/gates/seeds.py", {settings.binary, folder});
}

bool MeasureHook(const Settings& /*settings*/, const fs::path& /*folder*/) {
  return RunScript("bench/hook_overhead.py", {});
}

std::vector<Benchmark> AllBenchmarks() {
  std::vector<Benchmark> all;
  for (const Case& input : AllCases()) {
    all.push_back({input.name, std::bind_front(MeasureThroughput, input)});
  }
  all.insert(all.end(), {{"large-trace", MeasureLargeTrace},
                         {"watch", MeasureWatch},
                         {"ranks", MeasureRanks},
                         {"sweep", MeasureSweep},
                         {"gates", MeasureGates},
                         {"hook", MeasureHook}});
  return all;
}

[[noreturn]] void FailUsage(const std::vector<Benchmark>& all) {
  std::vector<std::string> names;
  std::ranges::transform(all, std::back_inserter(names), &Benchmark::name);
  throw std::runtime_error(
      "usage: trainrules_bench RULES_BINARY DATA_FOLDER [OPTION]... [CASE]...\n"
      "  --no-peers  Leave out the programs from PyPI\n"
      "  --scale=F   Multiply the inputs' sizes by F\n"
      "  --tenfold   Also time `rules run` at ten times that size\n"
      "  cases: " +
      Join(names, " "));
}

int Main(const std::vector<std::string>& words) {
  const std::vector<Benchmark> all = AllBenchmarks();
  if (words.size() < 2) FailUsage(all);
  Settings settings{.binary = words[0]};
  std::vector<Benchmark> chosen;
  for (const std::string& word : std::span(words).subspan(2)) {
    constexpr std::string_view kScale = "--scale=";
    const auto named = std::ranges::find(all, word, &Benchmark::name);
    const char* end = word.data() + word.size();
    if (named != all.end()) {
      chosen.push_back(*named);
    } else if (word == "--no-peers") {
      settings.with_peers = false;
    } else if (word == "--tenfold") {
      settings.tenfold = true;
    } else if (!word.starts_with(kScale) ||
               std::from_chars(&word[kScale.size()], end, settings.scale).ptr != end ||
               !(settings.scale > 0)) {
      FailUsage(all);
    }
  }
  bool all_met = true;
  for (const Benchmark& one : chosen.empty() ? all : chosen) {
    all_met = one.measure(settings, fs::path(words[1]) / one.name) && all_met;
    std::ignore = std::fflush(stdout);
  }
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
