#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The cells of `nvidia-smi`'s output.
namespace trainrules::smi {

using Cells = std::vector<std::string_view>;

// Trimmed, and without the quotes that a spreadsheet adds.
Cells SplitCells(std::string_view line, char separator);

// What lies between spaces, tabs and commas.
Cells SplitWords(std::string_view line);

// "Utilization.GPU [%]" is the field "utilization.gpu".
std::string FieldName(std::string_view header_cell);

// The separator, if the line is a header of `--format=csv`. A spreadsheet may have changed it.
std::optional<char> HeaderSeparator(std::string_view line);

// Whether a field names the GPU or its software, and so is no reading even if it looks like one.
bool IsIdentifier(std::string_view field);

// "[N/A]", "[Not Supported]" and the like.
bool IsMissing(std::string_view cell);

// Undoes what a spreadsheet does to a number: "70,5", "12,000", and "12.000" if it `is_whole`.
std::string PlainNumber(std::string_view cell, bool is_whole);

// A number with or without its unit, a hexadecimal mask, or "Active" and "Not Active" as 1 and 0.
std::optional<double> ParseReading(std::string_view cell);

}  // namespace trainrules::smi
