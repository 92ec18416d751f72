#pragma once

#include <functional>
#include <string>

namespace trainrules {

// Takes one line for people, from any thread.
using Log = std::function<void(const std::string&)>;

}  // namespace trainrules
