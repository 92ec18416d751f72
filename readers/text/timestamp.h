#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trainrules {

// Turns "2026/07/14 09:00:27.792", "2026-07-14 09:00:27,792" or "2026-07-14T09:00:27+02:00" into
// Unix seconds. Text without a zone is taken as local time.
class TimestampParser {
 public:
  // `text` must hold nothing else.
  std::optional<double> Parse(std::string_view text);
  // Parses the start of `text` and removes it.
  std::optional<double> Take(std::string_view& text);
  // A line that holds only a time: one of the above, Unix seconds, or what `date` prints in
  // English.
  std::optional<double> ParseDateLine(std::string_view line);

 private:
  bool ReadMinute(std::string_view text);

  std::string minute_;  // Converting a date is slow, and lines share their minute.
  double local_minute_ = 0;
  double utc_minute_ = 0;
};

}  // namespace trainrules
