// Usage: trainrules_fuzz CORPUS [-FLAG=VALUE]... The folder's name is the target's.
// Or, to repeat a finding: trainrules_fuzz CORPUS/FILE

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/fuzz/targets.h"

namespace {

namespace fs = std::filesystem;
using trainrules::testing::FuzzTarget;

FuzzTarget chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const fs::path path = *argc > 1 ? (*argv)[1] : "";
  const bool is_finding = fs::is_regular_file(path);
  const fs::path corpus = is_finding || !path.has_filename() ? path.parent_path() : path;
  const std::vector<FuzzTarget> targets = trainrules::testing::FuzzTargets();
  const auto target = std::ranges::find(targets, corpus.filename().string(), &FuzzTarget::name);
  if (target == targets.end()) {
    std::cerr << "The first argument is a folder with one of these names, or a file in one:\n";
    for (const FuzzTarget& one : targets) std::cerr << "  " << one.name << "\n";
    std::exit(2);
  }
  chosen = *target;
  fs::create_directories(corpus);
  for (size_t i = 0; i < chosen.seeds.size(); ++i) {
    std::ofstream(corpus / ("seed-" + std::to_string(i)), std::ios::binary) << chosen.seeds[i];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
