#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The cells of `nvidia-smi --query-gpu=... --format=csv`.
namespace trainrules::smi {

// Trimmed, and without the quotes that a spreadsheet adds.
std::vector<std::string_view> SplitCells(std::string_view line);

// "Utilization.GPU [%]" is the field "utilization.gpu".
std::string FieldName(std::string_view header_cell);

bool IsHeader(const std::vector<std::string_view>& cells);

// Whether a field names the GPU or its software, and so is no reading even if it looks like one.
bool IsIdentifier(std::string_view field);

// "[N/A]", "[Not Supported]" and the like.
bool IsMissing(std::string_view cell);

// A number with or without its unit, a hexadecimal mask, or "Active" and "Not Active" as 1 and 0.
std::optional<double> ParseReading(std::string_view cell);

// "2026/07/14 09:00:27.792" as Unix seconds. The text has no zone, and is taken as local time.
class TimestampParser {
 public:
  std::optional<double> Parse(std::string_view cell);

 private:
  std::string minute_;  // Converting a date is slow, and rows share their minute.
  double minute_start_ = 0;
};

}  // namespace trainrules::smi
