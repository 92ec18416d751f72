#pragma once

#include <map>
#include <memory>
#include <set>

#include "engine/clock/clock.h"

namespace trainrules {

// A run's clock rules, under ids that a restarted watcher gives again: a replay does not bring back
// earlier silences, so those cannot be counted, and the place in the run stands in for a count.
class RunClock {
 public:
  RunClock(std::shared_ptr<const std::vector<Rule>> rules, const std::string& run, double since,
           Headway headway);

  Clock& clock() { return clock_; }
  // Takes in what the clock has raised. Returns whether that has changed.
  bool Refresh(const std::string& name_for_ids);
  const std::vector<Alert>& alerts() const { return alerts_; }
  bool IsFiring() const;

 private:
  std::shared_ptr<const std::vector<Rule>> rules_;
  Clock clock_;
  uint64_t transitions_ = 0;
  std::map<std::string, std::string> ids_;  // By the id that its judge gave.
  std::vector<Alert> alerts_;
};

}  // namespace trainrules
