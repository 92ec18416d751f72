#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trainrules {

// Numbers as people read them: whole numbers in full, others to four digits, "NaN", "unknown".
std::string FormatNumber(double value);
// The shortest text that reads back as the same number.
std::string FormatExact(double value);
// "1 point", "12,000 points". `plural` defaults to the noun with an s.
std::string FormatCount(uint64_t count, std::string_view noun, std::string_view plural = {});
// "45s", "3m 20s", "2h".
std::string FormatDuration(double seconds);

}  // namespace trainrules
