#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace trainrules::bench {

// A generated input. Each ends in a NaN, which a run must find for its time to count.
struct Case {
  enum class Measure { kTimesCat, kMillionSamplesPerSecond, kMegabytesPerSecond };

  std::string name;
  std::string description;
  void (*generate)(const std::filesystem::path& folder) = nullptr;
  int64_t fault_step = 0;
  Measure measure = Measure::kTimesCat;
  double target = 0;  // An upper bound for kTimesCat, a lower one otherwise.
};

std::vector<Case> AllCases();

}  // namespace trainrules::bench
