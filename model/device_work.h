#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/interval.h"
#include "model/profile.h"

// How a device's work is measured. The CUPTI library compiles this too, so that live figures mean
// what a profile's do.
namespace trainrules {

inline constexpr Nanos kShortKernel = 10'000;

constexpr bool IsKernel(const Interval& interval) {
  return interval.activity == Activity::kKernel || interval.activity == Activity::kCollective;
}

bool IsCollective(std::string_view kernel_name);

// Streams overlap, so every figure comes from a union.
class WorkMeter {
 public:
  // In the order of the starts.
  void Add(const Interval& interval);
  // All of a device's figures but its time and memory.
  Figures Read();

 private:
  UnionLength compute_;
  UnionLength collectives_;
  UnionLength kernels_;
  UnionLength with_input_;
  UnionLength all_;
  std::vector<Nanos> kernel_lengths_;
};

// Appends the largest few, each with its share of `whole`.
void AddCulprits(Culprit::Kind kind, const std::map<std::string, double>& amounts, double whole,
                 std::vector<Culprit>& culprits);

}  // namespace trainrules
