#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "readers/problem_log.h"
#include "readers/reader.h"
#include "readers/tables/cell.h"
#include "readers/tables/clock_time.h"
#include "readers/tables/column_names.h"
#include "readers/tables/step_axis.h"

namespace trainrules::tables {

// What discovery knows of a table.
struct TableSpec {
  std::filesystem::path path;
  std::string requested_step;
  // The file counts only if it has a step column, which lay too far in for discovery to see.
  bool needs_step = false;
  Notation notation;
};

struct Position {
  uint64_t line = 0;
  uint64_t offset = 0;
};

// Turns rows of named cells into samples, whatever syntax they came in.
class RowReader {
 public:
  static constexpr size_t kMostColumns = 100'000;

  RowReader(TableSpec spec, const ReadContext& context, Origin origin, ProblemLog& problems);

  // Names the cells of the rows that follow. Throws ReadError past the limit of columns.
  void SetColumns(std::span<const std::string_view> names);
  // One cell for each name.
  void Read(std::span<const Cell> cells, Position position, Batch& batch);
  // Says what could only be known at the end.
  void Finish(Batch& batch);

  Notation& notation() { return spec_.notation; }
  std::string_view requested_step() const { return spec_.requested_step; }

 private:
  // The rows of a group share their series.
  struct Group {
    std::string worker;
    std::string split;       // Where the mode is not enough: "test", "val ood".
    std::string experiment;  // "fold=2"
    Mode mode = Mode::kNone;
    bool is_summary = false;

    friend auto operator<=>(const Group&, const Group&) = default;
  };

  struct Column {
    const Group* group = nullptr;  // That of `series`.
    const Series* series = nullptr;
    bool has_numbers = false;
    bool noted = false;
    Meaning meaning;
    std::string_view name;
    std::string first_text;  // Held until it is known whether this is a column of numbers.
    Position first_text_position;
    std::unordered_map<const Group*, const Series*> other_series;
  };

  Column& ColumnNamed(std::string_view name);
  double NumberIn(const Cell& cell) const;

  // Returns nothing for a row that cannot be placed, which is skipped.
  std::optional<int64_t> TakeStep(std::span<const Cell> cells, Batch& batch);
  double TakeTime(std::span<const Cell> cells, Batch& batch);
  void TakeGroup(std::span<const Cell> cells);
  // Returns whether the row is in long form.
  bool TakeNamedValue(std::span<const Cell> cells, int64_t step, double time, Batch& batch);
  void TakeValue(Column& column, const Cell& cell, int64_t step, double time, Batch& batch);

  void ChooseSeries(Column& column);
  void ReportText(Column& column, std::string_view text, Position position, Batch& batch);

  TableSpec spec_;
  const ReadContext& context_;
  Origin origin_;
  ProblemLog& problems_;
  Mode file_mode_ = Mode::kNone;

  std::map<std::string, Column, std::less<>> known_;
  std::vector<Column*> columns_;
  std::vector<size_t> special_;  // The columns that are more than a measure.
  bool has_only_axes_ = false;   // Among those. Most logs do, and their rows need less work.
  std::vector<uint8_t> taken_;   // By column: whether this row's cell has served otherwise.
  std::set<Group> groups_;
  const Group* group_ = nullptr;

  Position position_;
  const Column* axis_ = nullptr;
  StepAxis steps_;
  int64_t step_ = kNoStep;
  TimestampParser dates_;
  bool noted_epochs_ = false;
};

}  // namespace trainrules::tables
