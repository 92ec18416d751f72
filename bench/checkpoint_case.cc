#include "bench/checkpoint_case.h"

#include <fmt/core.h>

#include <bit>
#include <fstream>
#include <random>

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kStepsBetweenSaves = 500;
constexpr size_t kTensors = 32;
constexpr size_t kSide = 2048;
constexpr size_t kTensorBytes = kSide * kSide * sizeof(uint16_t);
constexpr uint16_t kBfloat16Nan = 0x7FC0;

// With its length in front.
std::string Header() {
  std::string json;
  for (size_t i = 0; i < kTensors; ++i) {
    json += fmt::format(R"({0}"model.layers.{1}.mlp.weight":)"
                        R"({{"dtype":"BF16","shape":[{2},{2}],"data_offsets":[{3},{4}]}})",
                        i == 0 ? '{' : ',', i, kSide, i * kTensorBytes, (i + 1) * kTensorBytes);
  }
  json += '}';
  json.resize((json.size() + 7) / 8 * 8, ' ');
  std::string length;
  for (int shift = 0; shift < 64; shift += 8) length += static_cast<char>(json.size() >> shift);
  return length + json;
}

std::vector<std::string> Generate(const fs::path& folder, int64_t saves) {
  const int64_t last_step = saves * kStepsBetweenSaves;
  std::mt19937 random(3);
  std::normal_distribution<float> normal(0, 0.02F);
  const auto next = [&] {
    return static_cast<uint16_t>(std::bit_cast<uint32_t>(normal(random)) >> 16);
  };
  std::vector<uint16_t> values(kSide * kSide);
  for (uint16_t& value : values) value = next();

  for (int64_t step = kStepsBetweenSaves; step <= last_step; step += kStepsBetweenSaves) {
    const fs::path save = folder / fmt::format("checkpoint-{}", step);
    fs::create_directories(save);
    std::ofstream file(save / "model.safetensors", std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file << Header();
    for (size_t tensor = 0; tensor < kTensors; ++tensor) {
      values[random() % values.size()] = next();
      if (step == last_step && tensor == kTensors - 1) values.back() = kBfloat16Nan;
      file.write(reinterpret_cast<const char*>(values.data()), kTensorBytes);
    }
  }
  return NanAt(last_step);
}

}  // namespace

Case CheckpointCase() {
  return {"safetensors",
          "checkpoints, with 32 bfloat16 tensors of 8 MiB",
          Generate,
          8,
          Case::Measure::kTimesCat,
          4,
          Case::Peer{"torch", 15, [](int64_t) { return 1.0; }}};
}

}  // namespace trainrules::bench
