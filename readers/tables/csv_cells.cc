#include "readers/tables/csv_cells.h"

#include <algorithm>

#include "model/text.h"
#include "readers/tables/column_names.h"
#include "readers/tables/row_reader.h"
#include "readers/text/number.h"

namespace trainrules::tables {

const char* CsvCells::SkipPadding(const char* at, const char* end) const {
  while (at != end && (*at == ' ' || (*at == '\t' && separator_ != '\t'))) ++at;
  return at;
}

bool CsvCells::Split(std::string_view row) {
  cells_.clear();
  if (!unquoted_.empty()) unquoted_.clear();
  const char* const end = row.data() + row.size();
  for (const char* at = row.data(); cells_.size() <= RowReader::kMostColumns; ++at) {
    Cell& cell = cells_.emplace_back();
    at = SkipPadding(at, end);
    if (at != end && *at != separator_) {
      const char* const number_end = ParseNumberAt(at, end, cell.number);
      if (number_end != nullptr && (number_end == end || *number_end == separator_)) {
        cell.text = {at, number_end};
        at = number_end;
      } else {
        at = TakeText(at, end, cell);
        if (at == nullptr) return false;
      }
    }
    if (at == end) break;
  }
  return true;
}

const char* CsvCells::TakeText(const char* at, const char* end, Cell& cell) {
  const char* rest = at;
  if (*at == '"') {
    bool has_doubled_quote = false;
    for (rest = std::find(at + 1, end, '"'); end - rest > 1 && rest[1] == '"';
         rest = std::find(rest + 2, end, '"')) {
      has_doubled_quote = true;
    }
    if (rest == end) return nullptr;
    cell.text = {at + 1, rest};
    if (has_doubled_quote) {
      std::string& text = unquoted_.emplace_back();
      for (const char* c = at + 1; c < rest; c += *c == '"' ? 2 : 1) text += *c;
      cell.text = text;
    }
    rest = SkipPadding(rest + 1, end);
  }
  const char* const cell_end = std::find(rest, end, separator_);
  // With more after its closing quote, a cell is taken as it stands.
  if (cell_end != rest) cell.text = {at, cell_end};
  cell.text = Trim(cell.text);
  cell.number = PlainNumber(cell.text);
  return cell_end;
}

bool IsBlank(std::span<const Cell> cells) {
  return std::ranges::all_of(cells, &std::string_view::empty, &Cell::text);
}

size_t CountNumbers(std::span<const Cell> cells, const Notation& notation) {
  return std::ranges::count_if(cells, [&notation](const Cell& cell) {
    if (IsKnown(cell.number)) return true;
    const Notation::Kind kind = notation.Read(cell.text).kind;
    return kind == Notation::Kind::kNumber || kind == Notation::Kind::kAmbiguous;
  });
}

bool IsHeaderWithStep(std::span<const Cell> cells, std::string_view requested_step) {
  return cells.size() > 1 &&
         std::ranges::any_of(cells,
                             [requested_step](const Cell& cell) {
                               return !IsKnown(cell.number) && !cell.text.empty() &&
                                      MeaningOf(ColumnName(cell), requested_step).is_axis();
                             }) &&
         2 * CountNumbers(cells, {}) < cells.size();
}

std::string_view ColumnName(const Cell& cell) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";  // Left by joining files.
  std::string_view name = cell.text;
  if (name.starts_with(kByteOrderMark)) name.remove_prefix(kByteOrderMark.size());
  return name.starts_with("# ") ? Trim(name.substr(2)) : name;
}

}  // namespace trainrules::tables
