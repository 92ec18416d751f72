#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/profile.h"
#include "model/report.h"
#include "model/usage.h"

namespace trainrules {

struct RunProfile {
  std::string run;
  std::shared_ptr<const Profile> profile;
};

// Where the time went, over all the profiles of a target.
struct ProfileReport {
  std::vector<Source> sources;
  std::vector<Problem> problems;
  std::vector<RunProfile> profiles;  // By run, worker and path.
  uint64_t step_count = 0;           // Of all workers, without those cut short.
  Figures mean_step;                 // Over those steps and their devices.
  CostTables costs;                  // The largest total first.
  std::vector<Usage> usage;
};

// Fills in all but the sources, problems and usage.
ProfileReport SumUpProfiles(std::vector<RunProfile> profiles);

// The time of a step in which a device does nothing, and the loader is not to blame.
double OtherIdleTime(const Figures& figures);

struct CostChange {
  std::string name;
  double us = 0;
  double other_us = 0;
};

// Whether both have steps, so that their costs are compared for each step and not in total.
bool ComparesByStep(const ProfileReport& report, const ProfileReport& other);
// By self time where there is one, since a change in a callee would show in all of its callers.
// The largest change first.
std::vector<CostChange> CompareCosts(const ProfileReport& report, const ProfileReport& other,
                                     CostTable table);

}  // namespace trainrules
