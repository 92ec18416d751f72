#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// The table that plain `nvidia-smi` prints, once or in a loop.
std::unique_ptr<Format> MakeSmiTableFormat();

}  // namespace trainrules
