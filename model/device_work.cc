#include "model/device_work.h"

#include <algorithm>
#include <array>
#include <iterator>

namespace trainrules {
namespace {

double MedianUs(std::vector<Nanos>& lengths) {
  if (lengths.empty()) return kUnknown;
  const auto middle = lengths.begin() + static_cast<ptrdiff_t>(lengths.size() / 2);
  std::nth_element(lengths.begin(), middle, lengths.end());
  const Nanos below =
      lengths.size() % 2 == 1 ? *middle : *std::max_element(lengths.begin(), middle);
  return Microseconds(*middle + below) / 2;
}

}  // namespace

bool IsCollective(std::string_view kernel_name) {
  constexpr std::array<std::string_view, 4> kLibraries = {"nccl", "rccl", "NCCL", "RCCL"};
  return std::ranges::any_of(kLibraries, [&](std::string_view library) {
    return kernel_name.find(library) != std::string_view::npos;
  });
}

void WorkMeter::Add(const Interval& interval) {
  all_.Add(interval);
  if (IsKernel(interval) || interval.activity == Activity::kCopyToDevice) with_input_.Add(interval);
  if (!IsKernel(interval)) return;
  kernels_.Add(interval);
  (interval.activity == Activity::kKernel ? compute_ : collectives_).Add(interval);
  kernel_lengths_.push_back(interval.length());
}

Figures WorkMeter::Read() {
  Figures figures;
  figures[Figure::kBusy] = Microseconds(all_.length());
  figures[Figure::kCompute] = Microseconds(compute_.length());
  figures[Figure::kCommunication] = Microseconds(collectives_.length());
  figures[Figure::kExposedCommunication] = Microseconds(kernels_.length() - compute_.length());
  figures[Figure::kCopy] = Microseconds(all_.length() - kernels_.length());
  figures[Figure::kCopyToDevice] = Microseconds(with_input_.length() - kernels_.length());
  figures[Figure::kKernelCount] = static_cast<double>(kernel_lengths_.size());
  figures[Figure::kKernelMedian] = MedianUs(kernel_lengths_);
  return figures;
}

void AddCulprits(Culprit::Kind kind, const std::map<std::string, double>& amounts, double whole,
                 std::vector<Culprit>& culprits) {
  constexpr size_t kMost = 3;
  constexpr double kLeastShare = 0.01;
  if (!(whole > 0)) return;
  std::vector<Culprit> found;
  for (const auto& [name, amount] : amounts) {
    // Threads and streams that run side by side can add up to more than the step.
    if (amount >= kLeastShare * whole) found.push_back({kind, name, std::min(amount / whole, 1.0)});
  }
  std::ranges::stable_sort(found, std::greater<>(), &Culprit::share);
  found.resize(std::min(found.size(), kMost));
  std::ranges::move(found, std::back_inserter(culprits));
}

}  // namespace trainrules
