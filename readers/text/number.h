#pragma once

#include <cstddef>
#include <string_view>

// Numbers as programs print them: "0.5", "1e-05", "nan", "-Infinity".
namespace trainrules {

// Returns the end of the number at `at`, or null if there is none. Past the range of a double, it
// is 0 or an infinity.
const char* ParseNumberAt(const char* at, const char* end, double& number);

// The number that all of `text` is, or unknown.
double PlainNumber(std::string_view text);

// The length of the "tensor(" or the like that `text` starts with, or 0.
size_t NumberWrapperLength(std::string_view text);

}  // namespace trainrules
