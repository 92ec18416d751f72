#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace trainrules::bench {

// A generated input. Each has a planted fault, which a run must find for its time to count.
struct Case {
  enum class Measure { kTimesCat, kMillionSamplesPerSecond, kMegabytesPerSecond, kMilliseconds };

  struct Peer {
    std::string name;
    double target = 0;  // How many times as fast we must be.
    // What it must find in an input of so many steps, or null if it only loads.
    double (*finding)(int64_t steps) = nullptr;
  };

  std::string name;
  std::string description;  // Of one step.
  // Returns the alerts that it must give, each as "rule@step".
  std::vector<std::string> (*generate)(const std::filesystem::path& folder,
                                       int64_t steps) = nullptr;
  int64_t steps = 0;
  std::optional<Measure> measure;
  double target = 0;  // An upper bound for times, and a lower one for rates.
  std::optional<Peer> peer;
  bool has_flat_memory = true;
};

std::vector<Case> AllCases();

inline std::vector<std::string> NanAt(int64_t step) {
  return {"non_finite@" + std::to_string(step)};
}

}  // namespace trainrules::bench
