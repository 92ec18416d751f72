#pragma once

#include <string>
#include <vector>

#include "readers/profiles/timeline.h"

namespace trainrules::profiles {

// Adds the devices and the table of kernels to `profile`, and returns when any device was busy.
TimeSet AnalyseDevices(Timeline& timeline, Profile& profile);

// For each device that ran a kernel, a row for each of `steps`, which are in order and apart. A
// row has the device's figures and culprits for the work that was launched in that step.
std::vector<std::vector<StepProfile>> AnalyseDeviceSteps(Timeline& timeline,
                                                         const std::vector<Period>& steps);

}  // namespace trainrules::profiles
