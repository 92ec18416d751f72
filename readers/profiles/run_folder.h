#pragma once

#include <filesystem>

#include "readers/format.h"

namespace trainrules::profiles {

// The folder of the run that a profile belongs to: above those that profilers make for their
// files, such as plugins/profile/DATE or traces/iteration_10, but never above the source.
std::filesystem::path RunFolderOf(const Candidate& file);

}  // namespace trainrules::profiles
