#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// The event files that the Python package's hooks write.
std::unique_ptr<Format> MakeHookFormat();

}  // namespace trainrules
