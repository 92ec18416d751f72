#pragma once

#include <string_view>

#include "readers/checkpoints/contents.h"

namespace trainrules::checkpoints {

bool IsNpy(std::string_view head);
Contents ListNpy(const ByteSource& file);
Contents ListNpz(const ByteSource& file);

}  // namespace trainrules::checkpoints
