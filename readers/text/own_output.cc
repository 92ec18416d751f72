#include "readers/text/own_output.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace trainrules {
namespace {

bool Take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

bool TakeAny(std::string_view& text, std::string_view characters) {
  const size_t length = std::min(text.find_first_not_of(characters), text.size());
  text.remove_prefix(length);
  return length > 0;
}

// "CRITICAL non_finite at step 7 in run a". A logger's line that starts alike goes on otherwise.
bool IsAlertHeading(std::string_view line) {
  if (!Take(line, "CRITICAL ") && !Take(line, "WARNING ") && !Take(line, "INFO ") &&
      !Take(line, "RESOLVED ")) {
    return false;
  }
  const std::string_view rule = line.substr(0, line.find(' '));
  line.remove_prefix(rule.size());
  if (line.empty()) return rule.find('_') != std::string_view::npos && IsLower(rule.back());
  if (Take(line, " at ") || Take(line, " after ")) {
    if (!Take(line, "step ") && TakeAny(line, "0123456789-")) Take(line, " ");
    if (!TakeAny(line, "0123456789:")) return false;
  }
  if (Take(line, ", during step ")) TakeAny(line, "0123456789");
  return line.empty() || line.starts_with(" in run ");
}

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool StartsBlock(std::string_view line) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"PASSED  ", "FAILED  ", "NOT JUDGED", "Problems in the input",
       "Runs in which no rule had enough data"});
  return IsAlertHeading(line) || line == "Could not run" ||
         (line.starts_with("Read ") && Contains(line, " series from ")) ||
         std::ranges::any_of(kStarts, [&](auto start) { return line.starts_with(start); });
}

}  // namespace

bool OwnOutput::Covers(std::string_view line) {
  if (is_in_block_ && line.starts_with("  ")) return true;
  const char first = line.empty() ? ' ' : line.front();
  is_in_block_ = IsUpper(first) && StartsBlock(line);
  return is_in_block_ || line.starts_with("rules: ") ||
         (line.starts_with(R"({"id": ")") && Contains(line, R"("since_step": )"));
}

}  // namespace trainrules
