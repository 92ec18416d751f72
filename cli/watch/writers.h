#pragma once

#include <set>
#include <string>
#include <vector>

#include "outputs/actions/process.h"
#include "readers/discovery.h"

namespace trainrules {

// The processes that write a run's event files, whose names hold their host and pid. Only one that
// is seen alive counts: a pid that is not here may be in another container.
class Writers {
 public:
  void AddFrom(const RunPlan& run);

  // Forgets those that have ended.
  bool AnyRunning();
  // Some were seen, and AnyRunning has found that none is left.
  bool all_ended() const { return any_seen_ && running_.empty(); }

 private:
  std::set<std::string> looked_at_;
  std::vector<Process> running_;
  bool any_seen_ = false;
};

}  // namespace trainrules
