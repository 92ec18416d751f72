#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// The output of `nvidia-smi --query-gpu=... --format=csv`, with or without its header.
std::unique_ptr<Format> MakeSmiCsvFormat();

}  // namespace trainrules
