#pragma once

#include <optional>
#include <string_view>

namespace trainrules::console {

// A number as people print it.
struct Number {
  double value = 0;
  std::string_view text;  // Without its unit.
  std::string_view unit;
  bool is_integer = false;  // Written with neither a point nor an exponent.

  int SignificantDigits() const;
};

// Parses the start of `text` and removes it: "2,280", "1e+06", "213.6ms", "-inf". Times, dates,
// versions and format specifiers such as "8.4f" are no numbers.
std::optional<Number> TakeNumber(std::string_view& text);

bool IsUnit(std::string_view word);

}  // namespace trainrules::console
