#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

std::unique_ptr<Format> MakePrometheusFormat();

}  // namespace trainrules
