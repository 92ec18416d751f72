#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"

// What Python's profilers save, as a row for each function. Both parsers throw ReadError.
namespace trainrules::python {

// "train.py(12): load_batch", as PyTorch's traces have it. A built-in has only its name.
std::string FunctionName(std::string_view file, int64_t line, std::string_view function);

bool StartsLikeCProfile(std::string_view head);
// The marshalled dictionary of pstats.Stats.dump_stats.
std::vector<Cost> ParseCProfile(std::string_view bytes);

bool StartsLikePyinstrument(std::string_view head);
// The output of pyinstrument's JSONRenderer.
std::vector<Cost> ParsePyinstrument(std::string_view text);

}  // namespace trainrules::python
