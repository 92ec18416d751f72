#include "readers/profiles/culprits.h"

#include <map>

#include "model/device_work.h"

namespace trainrules::profiles {

void NameCulprits(Culprit::Kind kind, const Tally& tally, const Dictionary& names, double whole,
                  std::vector<Culprit>& culprits) {
  const bool on_host = kind == Culprit::Kind::kHostOperation || kind == Culprit::Kind::kInput;
  std::map<std::string, double> by_name;
  for (const auto& [name, amount] : tally) {
    by_name[on_host ? names[name] : ShortKernelName(names[name])] += amount;
  }
  AddCulprits(kind, by_name, whole, culprits);
}

}  // namespace trainrules::profiles
