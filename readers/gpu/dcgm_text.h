#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// What dcgm-exporter serves, saved once or appended again and again.
std::unique_ptr<Format> MakeDcgmTextFormat();

}  // namespace trainrules
