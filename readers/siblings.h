#pragma once

#include <span>
#include <string>

#include "readers/discovery.h"

namespace trainrules {

// A file whose claim `is_told_by_name`.
struct NamedLog {
  FilePlan* plan = nullptr;
  const Claim* claim = nullptr;
  std::string experiment;  // Empty for the run of its folder.
};

// Tells by their names which logs of one run's folder are experiments of their own (`lr0.1.csv`,
// `lr0.01.csv`), and sets the worker or mode of those that are parts of one (`rank1.log`).
void TellSiblingsApart(std::span<NamedLog> logs, const FolderNamer& name_part);

}  // namespace trainrules
