#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

std::unique_ptr<Format> MakeCProfileFormat();
std::unique_ptr<Format> MakePyinstrumentFormat();

}  // namespace trainrules
