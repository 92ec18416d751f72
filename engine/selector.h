#pragma once

#include <string>
#include <vector>

#include "engine/pattern.h"
#include "model/series.h"

namespace trainrules {

// Chooses series. A series must fit every list that is not empty, by any one of its items.
struct Selector {
  std::vector<std::string> collections;
  std::vector<std::string> names;  // Globs, as are workers, devices and labels.
  std::vector<Pattern> regexes;
  std::vector<std::string> workers;
  std::vector<std::string> devices;
  std::vector<std::string> labels;
  // Mode::kTrain also takes series that tell no mode, since most jobs mark only evaluation.
  std::vector<Mode> modes;
  std::vector<Kind> kinds;
  std::vector<Selector> exclusions;
  std::vector<Selector> alternatives;
  // Lists that a rule's parameters fill, each as its key and "$parameter". See BindParameters.
  std::vector<std::pair<std::string, SourceText>> from_parameters;
  bool matches_nothing = false;  // A parameter's list was empty.

  bool Matches(const Series& series) const;
};

// For people: "collection gradients, name *attn*".
std::string Describe(const Selector& selector);

}  // namespace trainrules
