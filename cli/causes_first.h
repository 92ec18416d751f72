#pragma once

#include <span>
#include <vector>

#include "model/alert.h"

namespace trainrules {

// In their own order, but with each cause before what follows from it.
std::vector<const Alert*> CausesFirst(std::span<const Alert> alerts);

}  // namespace trainrules
