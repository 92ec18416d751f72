#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "readers/console/number.h"

namespace trainrules::console {

// What stands between a key and its value.
enum class Link : uint8_t { kSpace, kColon, kEquals, kAssignment /* " = " */ };

// "key: 3", a counter such as "50/500" without a key, or words without a number.
struct Field {
  std::string_view key;
  std::optional<Number> number;
  std::optional<double> total;  // Of "50/500".
  std::string_view garbled;     // A value that starts like a number and is none, such as "0,25".
  Link link = Link::kSpace;
  bool bracketed = false;  // As in "Epoch [3/10]" and "lr=[0.1, 0.2]".
};

struct Fields {
  static constexpr size_t kMost = 50'000;

  std::vector<Field> list;  // The line is split no further than kMost.
  int settings = 0;         // Values such as True, None and 'adam', which a config has.
  bool has_code = false;    // A call with arguments, an assigned dict, or arithmetic.
  bool has_bar = false;
};

// Splits a line by its punctuation alone, knowing nothing of what keys mean. The result points into
// `line`, and reuses the memory of `fields`.
void SplitFields(std::string_view line, Fields& fields);

}  // namespace trainrules::console
