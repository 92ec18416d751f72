#pragma once

#include <memory>

#include "readers/format.h"

namespace trainrules {

// What a training job printed. It takes any text with lines of metrics, so it is asked last.
std::unique_ptr<Format> MakeConsoleFormat();

// Text in which a source's own `pattern` matches. It is asked before other formats of text.
std::unique_ptr<Format> MakePatternFormat();

// Why a source's `pattern` cannot be used, or "".
std::string PatternFault(const std::string& pattern);

}  // namespace trainrules
