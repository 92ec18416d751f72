#include "bench/table_cases.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <fstream>
#include <random>

#include "model/text.h"

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kSteps = 750'000;
constexpr auto kColumns = std::to_array<std::string_view>(
    {"step", "epoch", "lr", "loss", "aux_loss", "grad_norm", "weight_norm", "accuracy", "entropy",
     "tokens_per_second", "step_time", "data_time"});

// Calls `write(file, cells)` for each step. Numbers have all their digits, as Python prints them.
template <typename Write>
void WriteLog(const fs::path& path, int64_t steps, std::string_view header, const Write& write) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << header;
  std::mt19937 random(3);
  std::lognormal_distribution<double> noise(0, 0.02);
  const auto near = [&](double value) { return fmt::format("{}", value * noise(random)); };
  for (int64_t step = 0; step < steps; ++step) {
    const double decay = 1 / std::sqrt(1.0 + static_cast<double>(step) / 1000);
    write(file, std::array{std::to_string(step), std::to_string(step / 10'000),
                           fmt::format("{}", 3e-4 * decay),
                           step == steps - 1 ? std::string("NaN") : near(2 + 8 * decay),
                           near(0.1 + decay), near(1), near(300), near(0.8 - 0.7 * decay), near(2),
                           near(50'000), near(0.3), near(0.01)});
  }
}

std::vector<std::string> GenerateCsv(const fs::path& folder, int64_t steps) {
  WriteLog(folder / "metrics.csv", steps, Join(kColumns, ",") + "\n",
           [](std::ostream& file, const auto& cells) { file << Join(cells, ",") << '\n'; });
  return NanAt(steps - 1);
}

std::vector<std::string> GenerateJsonLines(const fs::path& folder, int64_t steps) {
  WriteLog(folder / "metrics.jsonl", steps, "", [](std::ostream& file, const auto& cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      file << (i == 0 ? "{\"" : ", \"") << kColumns[i] << "\": " << cells[i];
    }
    file << "}\n";
  });
  return NanAt(steps - 1);
}

}  // namespace

Case CsvCase() {
  return {"csv",  "a CSV log, with 12 columns",       GenerateCsv,
          kSteps, Case::Measure::kMegabytesPerSecond, 200};
}

Case JsonLinesCase() {
  return {"jsonl", "a JSON Lines log, with 12 keys",   GenerateJsonLines,
          kSteps,  Case::Measure::kMegabytesPerSecond, 200};
}

}  // namespace trainrules::bench
