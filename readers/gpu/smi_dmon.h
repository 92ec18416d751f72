#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// The output of `nvidia-smi dmon`, with any choice of columns.
std::unique_ptr<Format> MakeSmiDmonFormat();

}  // namespace trainrules
