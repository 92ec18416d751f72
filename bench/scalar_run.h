#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace trainrules::bench {

// The event records of a healthy job: a learning rate, a loss, and of the other series two fifths
// layers' gradient norms and the rest ones that no name explains.
class ScalarRun {
 public:
  ScalarRun(int series, uint32_t seed);

  // A step takes two seconds, and its records are some microseconds apart.
  std::string Step(int64_t step, bool loss_is_nan = false);

 private:
  std::vector<std::string> names_;
  std::mt19937 random_;
  std::lognormal_distribution<double> noise_{0, 0.1};
};

}  // namespace trainrules::bench
