#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// Saved tensors: safetensors, torch.save and Lightning files, and NumPy's npy and npz.
std::unique_ptr<Format> MakeCheckpointFormat();

}  // namespace trainrules
