#include "bench/cases.h"

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <random>

#include "bench/checkpoint_case.h"
#include "bench/profile_cases.h"
#include "bench/scalar_run.h"
#include "bench/table_cases.h"
#include "model/text.h"
#include "tests/support/events.h"

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;

std::ofstream Create(const fs::path& path) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  return file;
}

// With all the keys that smdebug itself needs to load it.
std::string Collections() {
  std::vector<std::string> modes;
  for (const char* mode : {"TRAIN", "EVAL", "PREDICT", "GLOBAL"}) {
    modes.push_back(fmt::format(
        R"("{}": {{"save_interval": 1, "save_steps": [], "start_step": 0, "end_step": null}})",
        mode));
  }
  const auto collection = [&](std::string_view name, std::string_view regex) {
    return fmt::format(R"("{0}": {{"name": "{0}", "include_regex": ["{1}"], "tensor_names": [],
        "reduction_config": null, "save_config": {{{2}}}, "save_histogram": false}})",
                       name, regex, Join(modes, ", "));
  };
  return fmt::format(R"({{"collections": {{{}, {}}}, "_meta": {{"num_workers": 1}}}})",
                     collection("weights", "^(?!gradient).*weight"),
                     collection("gradients", "^gradient"));
}

// Each step holds the weights and gradients of 16 layers.
std::vector<std::string> GenerateTrial(const fs::path& folder, int64_t steps) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, 0.02F);
  std::vector<float> values(1 << 20);
  for (float& value : values) value = normal(random);

  Create(folder / testing::kSmdebugCollectionsPath) << Collections();
  for (int64_t step = 0; step < steps; ++step) {
    std::ofstream events = Create(folder / testing::SmdebugEventPath(step));
    std::vector<std::string> index;
    for (int tensor = 0; tensor < 32; ++tensor) {
      values[random() % values.size()] = normal(random);
      if (step == steps - 1 && tensor == 31) values.back() = NAN;
      const std::string name =
          fmt::format("{}Net_fc{}.weight", tensor < 16 ? "gradient/" : "", tensor % 16);
      const std::string record = testing::SmdebugRecord(name, step, values);
      index.push_back(fmt::format(R"({{"tensorname": "{}", "start_idx": {}, "length": {}}})", name,
                                  static_cast<size_t>(events.tellp()), record.size()));
      events << record;
    }
    Create(folder / testing::SmdebugIndexPath(step)) << fmt::format(
        R"({{"meta": {{"mode": "TRAIN", "mode_step": {}, "event_file_name": "{}"}},
            "tensor_payload": [{}]}})",
        step, testing::SmdebugEventPath(step), Join(index, ", "));
  }
  Create(folder / "training_job_end.ts");
  return NanAt(steps - 1);
}

template <int kSeries>
std::vector<std::string> GenerateScalars(const fs::path& folder, int64_t steps) {
  ScalarRun run(kSeries, 2);
  std::ofstream file = Create(folder / "events.out.tfevents.1700000000.bench");
  for (int64_t step = 0; step < steps; ++step) file << run.Step(step, step == steps - 1);
  return NanAt(steps - 1);
}

}  // namespace

std::vector<Case> AllCases() {
  using enum Case::Measure;
  return {{"scalars", "an event file, with 100 scalars", GenerateScalars<100>, 50'000,
           kMillionSamplesPerSecond, 8, Case::Peer{"tensorboard", 10}},
          {"smdebug", "an smdebug trial, with 32 float32 tensors of 4 MiB", GenerateTrial, 16,
           kTimesCat, 1.5, Case::Peer{"smdebug", 11, [](int64_t) { return 1.0; }}},
          CheckpointCase(),
          TraceCase(),
          {"start", "an event file, with 10 scalars", GenerateScalars<10>, 1000, kMilliseconds, 30},
          CsvCase(),
          JsonLinesCase()};
}

}  // namespace trainrules::bench
