#include "bench/scalar_run.h"

#include <fmt/core.h>

#include <cmath>

#include "tests/support/events.h"

namespace trainrules::bench {

ScalarRun::ScalarRun(int series, uint32_t seed) : names_{"train/lr"}, random_(seed) {
  const int layers = series * 2 / 5;
  for (int i = 0; i < layers; ++i) names_.push_back(fmt::format("grad_norm/layer{}", i));
  for (int i = 0; i < series - layers - 2; ++i) names_.push_back(fmt::format("train/probe_{}", i));
  names_.emplace_back("train/loss");
}

std::string ScalarRun::Step(int64_t step, bool loss_is_nan) {
  std::string bytes = step == 0 ? testing::VersionRecord() : "";
  double time = 1.7e9 + 2 * static_cast<double>(step);
  for (const std::string& name : names_) {
    double value = noise_(random_);
    time += 30e-6 * value;
    if (&name == &names_.front()) value = 3e-4;
    if (&name == &names_.back()) {
      value *= loss_is_nan ? NAN : 2 + 8 / std::sqrt(1.0 + static_cast<double>(step));
    }
    bytes += testing::ScalarRecord(name, step, value, time);
  }
  return bytes;
}

}  // namespace trainrules::bench
