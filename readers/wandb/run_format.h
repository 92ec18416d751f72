#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// Weights & Biases run files, and the files beside them that need no reading.
std::unique_ptr<Format> MakeWandbFormat();

}  // namespace trainrules
