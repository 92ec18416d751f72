#pragma once

#include <string_view>

#include "readers/text/timestamp.h"

namespace trainrules::tables {

// Unix seconds, from seconds, milliseconds, microseconds or nanoseconds. Unknown for a number that
// is too small to be a date, such as a duration.
double UnixSeconds(double number);

// Unix seconds, or unknown. Beyond what `parser` takes, a cell may lack its seconds or end in
// "UTC".
double DateInCell(std::string_view text, TimestampParser& parser);

}  // namespace trainrules::tables
