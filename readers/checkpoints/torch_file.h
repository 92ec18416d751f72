#pragma once

#include <string_view>

#include "readers/checkpoints/contents.h"

// The two layouts that torch.save writes.
namespace trainrules::checkpoints {

Contents ListTorchZip(const ByteSource& file);

// The default before PyTorch 1.6.
bool IsLegacyTorch(std::string_view head);
Contents ListLegacyTorch(const ByteSource& file);

}  // namespace trainrules::checkpoints
