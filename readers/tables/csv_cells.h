#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "readers/tables/cell.h"

namespace trainrules::tables {

// Splits rows of CSV, and reads their plain numbers in the same pass.
class CsvCells {
 public:
  explicit CsvCells(char separator) : separator_(separator) {}

  // Returns false if a quote is still open, as when a cell holds a line break. It stops one cell
  // past RowReader's limit.
  bool Split(std::string_view row);

  char separator() const { return separator_; }
  // Valid as long as the row is, and until the next split.
  std::vector<Cell>& cells() { return cells_; }

 private:
  const char* SkipPadding(const char* at, const char* end) const;
  // Returns the end of the cell, or null if its quote is not closed.
  const char* TakeText(const char* at, const char* end, Cell& cell);

  char separator_;
  std::vector<Cell> cells_;
  std::deque<std::string> unquoted_;
};

bool IsBlank(std::span<const Cell> cells);
size_t CountNumbers(std::span<const Cell> cells, const Notation& notation);
// Whether the cells are mostly names, and one is that of a step column.
bool IsHeaderWithStep(std::span<const Cell> cells, std::string_view requested_step);
// A header's cell without the comment sign that NumPy puts before the first.
std::string_view ColumnName(const Cell& cell);

}  // namespace trainrules::tables
