#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// The logs that libtrainrules_cupti.so writes from inside a trainer.
std::unique_ptr<Format> MakeCuptiFormat();

}  // namespace trainrules
