#pragma once

#include <string_view>

#include "readers/checkpoints/contents.h"

namespace trainrules::checkpoints {

bool IsSafetensors(std::string_view head);
Contents ListSafetensors(const ByteSource& file);

}  // namespace trainrules::checkpoints
