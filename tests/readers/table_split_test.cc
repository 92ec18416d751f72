// Tables must give the same samples and problems however their bytes arrive, damaged or not.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/support/harness.h"
#include "tests/support/tables.h"

namespace trainrules::testing {
namespace {

void WriteTables(uint64_t seed, const TempDir& dir) {
  std::mt19937_64 random(seed);
  // The start stays whole, so that the file is recognised.
  const auto write = [&](const std::string& path, std::string text) {
    constexpr std::string_view kTrouble = "\",;{}[]\\\r\n x";
    for (uint64_t flips = seed % 4; flips > 0; --flips) {
      text[200 + random() % (text.size() - 200)] = kTrouble[random() % kTrouble.size()];
    }
    text.resize(text.size() - random() % 9);
    dir.Write(path, seed % 3 == 0 ? AsUtf16(text) : text);
  };
  std::string csv = "My run\r\nstep;note;loss\r\n";
  std::string lines;
  std::string state = "{\"log_history\": [\n";
  for (int step = 1; step <= 40; ++step) {
    const uint64_t digits = random() % 10'000;
    csv += fmt::format("{};{};0,{}\r\n", step, step % 7 == 0 ? "\"two\r\nlines\"" : "", digits);
    lines += fmt::format("{{\"step\": {}, \"val\": {{\"loss\": 0.{}}}}}\n", step, digits);
    state += fmt::format("{{\n\"loss\": {}, \"step\": {}\n}},", digits, step);
    if (step % 10 == 0) {
      write(fmt::format("trainer/checkpoint-{}/trainer_state.json", step), state + "]}\n");
    }
  }
  write("csv/metrics.csv", csv);
  write("lines/metrics.jsonl", lines);
}

TEST(TableSplit, ResultsDependOnTheDataAlone) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const TempDir dir;
    WriteTables(seed, dir);
    const std::string report = ReportWhen(dir.path(), {});
    const std::string dump = DumpWhen(dir.path(), {});
    ASSERT_THAT(Json::Parse(report)["sources"].Pluck("format"),
                ::testing::ElementsAre("csv", "jsonl", "hf-trainer-state"));
    for (const Arrival& arrival : {Arrival{1, 1, seed}, Arrival{3, 40, seed}}) {
      ASSERT_EQ(ReportWhen(dir.path(), arrival), report) << seed;
      ASSERT_EQ(DumpWhen(dir.path(), arrival), dump) << seed;
    }
  }
}

}  // namespace
}  // namespace trainrules::testing
