#include "readers/tables/csv_format.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "readers/tables/csv_reader.h"
#include "readers/tables/survey.h"

namespace trainrules {
namespace tables {
namespace {

constexpr std::array kSeparators{'\t', ';', ',', '|'};
constexpr size_t kMostLinesAboveHeader = 50;
constexpr size_t kRowsSurveyed = 200;
constexpr size_t kRowsOfWideForm = 8;  // Its header has told nearly all.

bool HasTableExtension(const Candidate& file) {
  const std::string name = Lowercase(file.path().filename().native());
  return GlobMatches("*.?sv", name) || GlobMatches("*.?sv.gz", name);
}

// Returns nothing unless the lines below the header are mostly rows.
std::optional<Claim> ClaimTable(Candidate& file, const Head& head, CsvLayout layout,
                                bool has_step) {
  const auto& lines = head.lines();
  CsvCells header(layout.separator);
  header.Split(lines[layout.header_line - 1]);
  std::vector<std::string_view> names;
  std::ranges::transform(header.cells(), std::back_inserter(names), ColumnName);
  Survey survey(file);
  survey.AddHeader(names);

  const bool is_long = std::ranges::any_of(
      names, [](std::string_view name) { return MeaningOf(name, {}).role == Role::kName; });
  Notation notation;
  CsvCells row(layout.separator);
  size_t rows = 0;
  size_t others = 0;
  const size_t whole_lines = lines.size() - (head.is_cut() ? 1 : 0);
  for (size_t i = layout.header_line; i < whole_lines && rows + others < kRowsSurveyed; ++i) {
    const bool is_closed = row.Split(lines[i]);
    if (IsBlank(row.cells()) || IsRemark(lines[i])) continue;
    if (!head.ends_with_line_ending() && i + 1 == lines.size() && has_step && rows == 0) break;
    const bool fits =
        has_step ? row.cells().size() > 1 || !is_closed : row.cells().size() == names.size();
    // In "INFO, epoch, 1, loss, 0.5", every line looks like a header.
    if (!fits || CountNumbers(row.cells(), notation) == 0 ||
        (rows == 0 && IsHeaderWithStep(row.cells(), file.source().step) &&
         CountNumbers(header.cells(), notation) > 0)) {
      ++others;
      continue;
    }
    ++rows;
    if (rows <= kRowsOfWideForm || is_long) survey.AddRow(names, row.cells());
    notation.Learn(row.cells(), layout.separator);
  }
  const bool is_wide = whole_lines <= layout.header_line && head.is_cut() && names.size() > 100;
  if (whole_lines < layout.header_line) survey.MarkCut();
  // A trainer writes its header before it has a row. The last line of other text is no header.
  const bool is_lone_header = rows + others == 0 && has_step && !is_wide &&
                              CountNumbers(header.cells(), notation) == 0 &&
                              (layout.header_line == 1 || HasTableExtension(file));
  const bool awaits_rows = is_lone_header && std::ranges::any_of(names, NamesTrainingMeasure);
  if (is_lone_header && !awaits_rows) return Claim::Skipped("a table with a header and no rows");
  if (rows == 0 ? !is_wide && !awaits_rows : others > (has_step ? 3 * rows : rows / 4 + 1)) {
    return std::nullopt;
  }
  if (auto refusal = survey.Refusal()) return refusal;
  return survey.ClaimWith(
      [spec = survey.Spec(notation), layout](const ReadContext& context, const Origin& origin) {
        return std::make_unique<CsvReader>(spec, layout, context, origin);
      });
}

// Without a step column to go by, a header is a row of short names. Lines of a console log have
// commas too, but also colons and equals signs.
bool IsHeaderWithoutStep(const std::vector<Cell>& cells) {
  if (cells.size() == 1 && (!NamesTrainingMeasure(cells[0].text) || cells[0].text.size() > 20)) {
    return false;
  }
  return !IsBlank(cells) && CountNumbers(cells, {}) == 0 &&
         std::ranges::none_of(cells, [](const Cell& cell) {
           return cell.text.find_first_of("={") != std::string_view::npos ||
                  cell.text.find(": ") != std::string_view::npos;
         });
}

class CsvFormat : public Format {
 public:
  std::string_view name() const override { return "csv"; }
  std::string_view description() const override {
    return "CSV or TSV tables with a header, a step or epoch column and a loss or score";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const Head head(file);
    const size_t lines = std::min(head.lines().size(), kMostLinesAboveHeader + 1);
    for (const bool has_step : {true, false}) {
      for (size_t i = 0; i < lines; ++i) {
        const std::string_view line = head.lines()[i];
        for (const char separator : kSeparators) {
          // Elsewhere, bars draw the tables of a README or a console log.
          if (separator == '|' && !HasTableExtension(file)) continue;
          const bool may_be_one_column = separator == ',' && i == 0 && !has_step;
          if (line.find(separator) == std::string_view::npos && !may_be_one_column) continue;
          CsvCells header(separator);
          header.Split(line);
          if (has_step ? !IsHeaderWithStep(header.cells(), file.source().step)
                       : !IsHeaderWithoutStep(header.cells())) {
            continue;
          }
          if (auto claim = ClaimTable(file, head, {separator, i + 1}, has_step)) return claim;
        }
        // Elsewhere, only a header with a step column is worth looking further for.
        if (!has_step && !HasTableExtension(file)) break;
      }
    }
    if (lines == 0 || !HasTableExtension(file)) return std::nullopt;
    CsvCells first(',');
    first.Split(head.lines().front());
    if (CountNumbers(first.cells(), {}) < first.cells().size()) return std::nullopt;
    return Claim::Skipped("a table of numbers with no header to name its columns");
  }
};

}  // namespace
}  // namespace tables

std::unique_ptr<Format> MakeCsvFormat() { return std::make_unique<tables::CsvFormat>(); }

}  // namespace trainrules
