#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// An `mlruns` folder. Each metric of a run is a file of "milliseconds value step" lines.
std::unique_ptr<Format> MakeMlflowFileStoreFormat();

}  // namespace trainrules
