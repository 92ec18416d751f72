#pragma once

#include "bench/cases.h"

namespace trainrules::bench {

Case CheckpointCase();

}  // namespace trainrules::bench
