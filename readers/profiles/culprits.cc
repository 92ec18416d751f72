#include "readers/profiles/culprits.h"

#include <algorithm>
#include <map>

namespace trainrules::profiles {

void NameCulprits(Culprit::Kind kind, const Tally& tally, const Dictionary& names, double whole,
                  std::vector<Culprit>& culprits) {
  constexpr size_t kMost = 3;
  constexpr double kLeastShare = 0.01;
  if (!(whole > 0)) return;
  const bool on_host = kind == Culprit::Kind::kHostOperation || kind == Culprit::Kind::kInput;
  std::map<std::string, double> by_name;
  for (const auto& [name, amount] : tally) {
    by_name[on_host ? names[name] : ShortKernelName(names[name])] += amount;
  }
  std::vector<Culprit> found;
  for (const auto& [name, amount] : by_name) {
    // Threads and streams that run side by side can add up to more than the step.
    if (amount >= kLeastShare * whole) found.push_back({kind, name, std::min(amount / whole, 1.0)});
  }
  std::ranges::stable_sort(found, std::greater<>(), &Culprit::share);
  found.resize(std::min(found.size(), kMost));
  std::ranges::move(found, std::back_inserter(culprits));
}

}  // namespace trainrules::profiles
