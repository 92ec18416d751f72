#pragma once

#include <optional>
#include <string>
#include <vector>

#include "readers/tables/csv_cells.h"
#include "readers/tables/row_reader.h"
#include "readers/text/line_reader.h"

namespace trainrules::tables {

struct CsvLayout {
  char separator = ',';
  uint64_t header_line = 1;
};

class CsvReader : public LineReader {
 public:
  // For a row whose quoted cells hold line breaks. Past these, the quote is taken for a stray.
  static constexpr size_t kMostLinesInRow = 1000;
  static constexpr size_t kLongestBrokenRow = 1 << 20;

  CsvReader(const TableSpec& spec, CsvLayout layout, const ReadContext& context,
            const Origin& origin);

 private:
  void OnLine(const Line& line, Batch& batch) override;
  void OnEnd(Batch& batch) override;

  void OnPreamble(const Line& line, Batch& batch);
  void ContinueRow(const Line& line, Batch& batch);
  void DropOpenRow(Batch& batch);
  void OnRow(Position position, bool terminated, Batch& batch);
  bool IsAnotherHeader(const std::vector<Cell>& cells) const;
  void ReadHeader(const std::vector<Cell>& cells, Position position, Batch& batch);
  bool FitsHeader(const std::vector<Cell>& cells) const;

  uint64_t header_line_;
  CsvCells splitter_;
  RowReader rows_;

  std::vector<std::string> names_;
  size_t named_width_ = 0;  // Up to the last column that has a name.
  std::optional<size_t> step_column_;
  bool follows_header_ = false;
  bool rows_start_with_digit_ = false;  // If not, "total" may be a name like any other.
  std::string previous_last_cell_;

  std::string open_row_;  // Its quote is not yet closed.
  Position open_row_position_;
  size_t open_row_lines_ = 0;
};

}  // namespace trainrules::tables
