#include "readers/tables/csv_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "model/format.h"
#include "model/text.h"
#include "readers/tables/survey.h"

namespace trainrules::tables {
namespace {

constexpr std::string_view kUnfinished = "the last line is unfinished; all before it was read";

// Whether a cell lacks a part that the one above it has, as "1.5" does below "1.6e-05". To lose
// only some decimals does no harm.
bool LooksCut(const Cell& cell, std::string_view above, const Notation& notation) {
  const Notation::Reading reading = notation.Read(cell.text);
  if (reading.kind == Notation::Kind::kText) {
    return notation.Read(above).kind == Notation::Kind::kNumber;
  }
  if (!IsFinite(reading.number) || !IsFinite(notation.Read(above).number)) return false;
  const auto exponent_length = [](std::string_view text) {
    return text.size() - std::min(text.find_first_of("eE"), text.size());
  };
  if (exponent_length(cell.text) > 0 || exponent_length(above) > 0) {
    return exponent_length(cell.text) < exponent_length(above);
  }
  const bool lacks_fraction =
      IsKnown(cell.number) && (cell.text.find('.') >= cell.text.size() - 1 || cell.number == 0);
  return lacks_fraction && cell.text.size() < above.size();
}

bool IsTotalLabel(std::string_view text) {
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "subtotal", "sum", "average", "avg", "mean"});
  return std::ranges::find(kLabels, Words(text)) != kLabels.end();
}

}  // namespace

CsvReader::CsvReader(const TableSpec& spec, CsvLayout layout, const ReadContext& context,
                     const Origin& origin)
    : LineReader(spec.path, context),
      header_line_(layout.header_line),
      splitter_(layout.separator),
      rows_(spec, context, origin, problems()) {}

void CsvReader::OnLine(const Line& line, Batch& batch) {
  if (line.number < header_line_) {
    OnPreamble(line, batch);
  } else if (open_row_lines_ > 0) {
    ContinueRow(line, batch);
  } else if (splitter_.Split(line.text)) {
    OnRow({line.number, line.offset}, line.terminated, batch);
  } else if (!line.terminated) {
    problems().Note(batch, line.offset, std::string(kUnfinished));
  } else {
    open_row_ = line.text;
    open_row_position_ = {line.number, line.offset};
    open_row_lines_ = 1;
  }
}

void CsvReader::OnEnd(Batch& batch) {
  if (open_row_lines_ > 0) DropOpenRow(batch);
  rows_.Finish(batch);
}

void CsvReader::OnPreamble(const Line& line, Batch& batch) {
  splitter_.Split(line.text);
  const std::vector<Cell>& cells = splitter_.cells();
  if (IsBlank(cells) || IsRemark(line.text)) return;
  if (cells.size() > 1 && 2 * CountNumbers(cells, rows_.notation()) > cells.size()) {
    problems().Damage(batch, line.offset,
                      fmt::format("line {} was skipped: no header comes before it", line.number));
  } else if (line.number + 1 == header_line_ && cells.size() > 2) {
    problems().Note(
        batch, line.offset,
        fmt::format("line {} was taken for a title: the columns have the names in line {}",
                    line.number, header_line_));
  }
}

void CsvReader::ContinueRow(const Line& line, Batch& batch) {
  open_row_.append("\n").append(line.text);
  ++open_row_lines_;
  if (line.text.find('"') != std::string_view::npos && splitter_.Split(open_row_)) {
    open_row_lines_ = 0;
    OnRow(open_row_position_, line.terminated, batch);
  } else if (open_row_lines_ == kMostLinesInRow || open_row_.size() > kLongestBrokenRow) {
    DropOpenRow(batch);
  }
}

void CsvReader::DropOpenRow(Batch& batch) {
  const uint64_t first = open_row_position_.line;
  problems().Damage(batch, open_row_position_.offset,
                    fmt::format("line {} opens a quote that is not closed; {} skipped", first,
                                FormatCount(open_row_lines_, "line was", "lines were")));
  open_row_lines_ = 0;
}

void CsvReader::OnRow(Position position, bool terminated, Batch& batch) {
  std::vector<Cell>& cells = splitter_.cells();
  if (IsBlank(cells)) return;
  if (names_.empty() || IsAnotherHeader(cells)) {
    ReadHeader(cells, position, batch);
    return;
  }
  if (!IsKnown(cells.front().number) && IsRemark(cells.front().text)) return;
  if (std::exchange(follows_header_, false) && terminated &&
      std::ranges::none_of(cells, [](const Cell& cell) {
        return IsKnown(cell.number) || std::ranges::any_of(cell.text, IsDigit);
      })) {
    problems().Note(batch, position.offset,
                    fmt::format("line {} has no numbers, and was taken for units", position.line));
    return;
  }
  if (const std::string_view first = cells.front().text; !first.empty()) {
    if (rows_start_with_digit_ && IsLetter(first.front()) && IsTotalLabel(first)) {
      problems().Note(batch, position.offset,
                      fmt::format("line {} was skipped: '{}' marks a row about the others",
                                  position.line, first));
      return;
    }
    rows_start_with_digit_ = IsKnown(cells.front().number) || IsDigit(first.front());
  }
  if (!FitsHeader(cells)) {
    if (!terminated && cells.size() < names_.size()) {
      problems().Note(batch, position.offset, std::string(kUnfinished));
    } else {
      problems().Damage(
          batch, position.offset,
          fmt::format("line {} was skipped: it has {} and the header has {}", position.line,
                      FormatCount(cells.size(), "cell"), named_width_));
    }
    return;
  }
  cells.resize(names_.size());
  rows_.notation().Learn(cells, splitter_.separator());
  Cell& last = cells.back();
  if (!terminated && LooksCut(last, previous_last_cell_, rows_.notation())) {
    problems().Note(batch, position.offset,
                    fmt::format("the last line has no ending and its {} looks cut off; all before "
                                "that was read",
                                names_.back()));
    last = {};
  }
  if (!last.text.empty()) previous_last_cell_ = last.text;
  rows_.Read(cells, position, batch);
}

bool CsvReader::IsAnotherHeader(const std::vector<Cell>& cells) const {
  if (!step_column_) {
    return !IsKnown(cells.front().number) && CountNumbers(cells, {}) == 0 &&
           std::ranges::any_of(cells, [this](const Cell& cell) {
             return !cell.text.empty() && Words(cell.text) == Words(names_[named_width_ - 1]);
           });
  }
  if (*step_column_ < cells.size() && IsKnown(cells[*step_column_].number)) return false;
  return IsHeaderWithStep(cells, rows_.requested_step()) &&
         (CountNumbers(cells, {}) == 0 || ColumnName(cells.front()) == names_.front());
}

void CsvReader::ReadHeader(const std::vector<Cell>& cells, Position position, Batch& batch) {
  names_.clear();
  step_column_.reset();
  int best_rank = 0;
  std::map<std::string_view, int> uses;
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string_view name = ColumnName(cells[i]);
    if (name.empty()) {
      names_.push_back(fmt::format("column {}", i + 1));
      continue;
    }
    named_width_ = i + 1;
    const int earlier_uses = uses[name]++;
    names_.push_back(earlier_uses == 0 ? std::string(name)
                                       : fmt::format("{}.{}", name, earlier_uses));
    if (earlier_uses > 0) {
      problems().Note(batch, position.offset,
                      fmt::format("line {}: column {} repeats the name '{}', and is read as '{}'",
                                  position.line, i + 1, name, names_.back()));
    }
    const Meaning meaning = MeaningOf(name, rows_.requested_step());
    if (meaning.is_axis() && (!step_column_ || meaning.step_rank < best_rank)) {
      step_column_ = i;
      best_rank = meaning.step_rank;
    }
  }
  named_width_ = std::clamp<size_t>(named_width_, 1, names_.size());
  rows_.SetColumns(std::vector<std::string_view>(names_.begin(), names_.end()));
  follows_header_ = true;
  previous_last_cell_.clear();
}

// Spreadsheets add and drop empty cells at the ends of rows.
bool CsvReader::FitsHeader(const std::vector<Cell>& cells) const {
  return cells.size() >= named_width_ &&
         IsBlank(std::span(cells).subspan(std::min(cells.size(), names_.size())));
}

}  // namespace trainrules::tables
