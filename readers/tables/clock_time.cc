#include "readers/tables/clock_time.h"

#include <algorithm>
#include <string>

#include "model/text.h"
#include "model/unknown.h"

namespace trainrules::tables {

double UnixSeconds(double number) {
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    if (number >= 1e9 * per_second && number < 1e10 * per_second) return number / per_second;
  }
  return kUnknown;
}

double DateInCell(std::string_view text, TimestampParser& parser) {
  if (const auto time = parser.Parse(text)) return *time;
  const bool is_utc = text.ends_with("UTC") || text.ends_with("GMT");
  std::string full(Trim(text.substr(0, text.size() - (is_utc ? 3 : 0))));
  if (std::ranges::count(full, ':') == 1) full += ":00";
  if (is_utc) full += 'Z';
  return parser.Parse(full).value_or(kUnknown);
}

}  // namespace trainrules::tables
