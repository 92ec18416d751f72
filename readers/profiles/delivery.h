#pragma once

#include "model/profile.h"
#include "readers/reader.h"

namespace trainrules::profiles {

// How every reader hands over a profile: whole for the report, and as series for the rules.
void Deliver(Profile profile, SeriesTable& series, Batch& batch);

// For a capture that is cut off. Any of its work may be missing, which would look like idle time,
// so of each step only the length is kept.
void KeepOnlyStepTimes(Profile& profile);

}  // namespace trainrules::profiles
