#pragma once

#include "readers/discovery.h"

namespace trainrules {

// What a run's place and formats tell of the job that wrote it.
class RunIdentity {
 public:
  explicit RunIdentity(const RunPlan& run);

  // Experiments with one seed have the same values, so only this tells them apart: they use the
  // same logger, or each has a name in its path that the other lacks.
  bool MayBeSameJob(const RunIdentity& other) const;
  // More for a path that tells more.
  size_t name_count() const { return names_.size(); }

 private:
  bool is_named_by_config_;
  std::vector<std::string> formats_;  // Sorted.
  std::vector<std::string> names_;    // Folders that a person chose, sorted.
};

}  // namespace trainrules
