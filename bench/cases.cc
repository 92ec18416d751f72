#include "bench/cases.h"

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <random>

#include "bench/checkpoint_case.h"
#include "bench/table_cases.h"
#include "tests/support/events.h"

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kTrialSteps = 16;
constexpr int64_t kScalarSteps = 50'000;

std::ofstream Create(const fs::path& path) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  return file;
}

// Each step holds the weights and gradients of 16 layers.
void GenerateTrial(const fs::path& folder) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, 0.02F);
  std::vector<float> values(1 << 20);
  for (float& value : values) value = normal(random);

  Create(folder / testing::kSmdebugCollectionsPath) << testing::SmdebugCollections();
  for (int64_t step = 0; step < kTrialSteps; ++step) {
    std::ofstream events = Create(folder / testing::SmdebugEventPath(step));
    for (int tensor = 0; tensor < 32; ++tensor) {
      values[random() % values.size()] = normal(random);
      if (step == kTrialSteps - 1 && tensor == 31) values.back() = NAN;
      const std::string name =
          fmt::format("{}Net_fc{}.weight", tensor < 16 ? "gradient/" : "", tensor % 16);
      events << testing::SmdebugRecord(name, step, values);
    }
    Create(folder / testing::SmdebugIndexPath(step))
        << testing::SmdebugIndex(step, static_cast<size_t>(events.tellp()));
  }
}

// A loss, a learning rate, 40 layers' gradient norms, and 58 others that no name explains.
std::vector<std::string> ScalarNames() {
  std::vector<std::string> names = {"train/lr"};
  for (int layer = 0; layer < 40; ++layer) names.push_back(fmt::format("grad_norm/layer{}", layer));
  for (int other = 0; other < 58; ++other) names.push_back(fmt::format("train/probe_{}", other));
  names.emplace_back("train/loss");
  return names;
}

// Calls `write(step, values)` for each step, with one value for each of ScalarNames.
template <typename Write>
void ForEachScalarStep(const Write& write) {
  std::mt19937 random(2);
  std::lognormal_distribution<double> noise(0, 0.1);
  std::vector<double> values(ScalarNames().size());
  for (int64_t step = 0; step < kScalarSteps; ++step) {
    for (double& value : values) value = noise(random);
    values.front() = 3e-4;
    values.back() *= 2 + 8 / std::sqrt(1.0 + static_cast<double>(step));
    if (step == kScalarSteps - 1) values.back() = NAN;
    write(step, values);
  }
}

void GenerateScalars(const fs::path& folder) {
  const std::vector<std::string> names = ScalarNames();
  std::ofstream file = Create(folder / "events.out.tfevents.1700000000.bench");
  file << testing::VersionRecord();
  ForEachScalarStep([&](int64_t step, const std::vector<double>& values) {
    for (size_t i = 0; i < names.size(); ++i)
      file << testing::ScalarRecord(names[i], step, values[i]);
  });
}

}  // namespace

std::vector<Case> AllCases() {
  using enum Case::Measure;
  return {{"smdebug", "an smdebug trial of 512 float32 tensors of 4 MiB", GenerateTrial,
           kTrialSteps - 1, kTimesCat, 3},
          CheckpointCase(),
          {"scalars", "an event file of 5 million scalars under 100 tags", GenerateScalars,
           kScalarSteps - 1, kMillionSamplesPerSecond, 8},
          CsvCase(),
          JsonLinesCase()};
}

}  // namespace trainrules::bench
