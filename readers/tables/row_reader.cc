#include "readers/tables/row_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/format.h"
#include "model/text.h"
#include "readers/tables/file_names.h"

namespace trainrules::tables {
namespace {

constexpr double kLargestStep = 9e18;
constexpr size_t kMostGroups = 100'000;

std::string Excerpt(std::string_view text) {
  constexpr size_t kLongest = 40;
  if (text.size() <= kLongest) return std::string(text);
  size_t end = kLongest;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return std::string(text.substr(0, end)) + "...";
}

void Append(std::string& label, std::string_view part) {
  if (!part.empty()) label.append(label.empty() ? "" : " ").append(part);
}

}  // namespace

RowReader::RowReader(TableSpec spec, const ReadContext& context, Origin origin,
                     ProblemLog& problems)
    : spec_(std::move(spec)),
      context_(context),
      origin_(std::move(origin)),
      problems_(problems),
      file_mode_(origin_.mode == Mode::kNone ? ModeOfFile(spec_.path) : origin_.mode) {}

RowReader::Column& RowReader::ColumnNamed(std::string_view name) {
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  if (known_.size() == kMostColumns) {
    throw ReadError(fmt::format("it has over {}; is the step part of a name such as '{}'?",
                                FormatCount(kMostColumns, "column"), Excerpt(name)));
  }
  auto& [stored_name, column] = *known_.try_emplace(std::string(name)).first;
  column.name = stored_name;
  column.meaning = MeaningOf(name, spec_.requested_step);
  return column;
}

void RowReader::SetColumns(std::span<const std::string_view> names) {
  if (std::ranges::equal(names, columns_, {}, {}, &Column::name)) return;
  columns_.clear();
  special_.clear();
  for (const std::string_view name : names) {
    columns_.push_back(&ColumnNamed(name));
    if (columns_.back()->meaning.role != Role::kMeasure) special_.push_back(columns_.size() - 1);
  }
  taken_.assign(columns_.size(), 0);
  has_only_axes_ =
      std::ranges::all_of(special_, [this](size_t i) { return columns_[i]->meaning.is_axis(); });
  group_ = nullptr;
}

double RowReader::NumberIn(const Cell& cell) const {
  return IsKnown(cell.number) ? cell.number : spec_.notation.Read(cell.text).number;
}

void RowReader::Read(std::span<const Cell> cells, Position position, Batch& batch) {
  position_ = position;
  for (const size_t i : special_) taken_[i] = columns_[i]->meaning.role == Role::kIdentifier;
  const std::optional<int64_t> step = TakeStep(cells, batch);
  if (!step || (spec_.needs_step && axis_ == nullptr)) return;
  const double time = has_only_axes_ ? kUnknown : TakeTime(cells, batch);
  if (!has_only_axes_ || group_ == nullptr) TakeGroup(cells);
  const bool is_long = !has_only_axes_ && TakeNamedValue(cells, *step, time, batch);
  for (size_t i = 0; i < cells.size(); ++i) {
    Column& column = *columns_[i];
    if (taken_[i] != 0 || (is_long && column.meaning.is_axis())) continue;
    if (IsKnown(cells[i].number) && column.group == group_) {
      batch.AddScalar(column.series, cells[i].number, *step, time);
    } else if (!cells[i].text.empty()) {
      TakeValue(column, cells[i], *step, time, batch);
    }
  }
  if (*step != kNoStep) problems_.PassedStep(*step);
}

std::optional<int64_t> RowReader::TakeStep(std::span<const Cell> cells, Batch& batch) {
  StepAxis::Counters counters;
  const Cell* cell = nullptr;
  int step_columns = 0;
  for (const size_t i : special_) {
    const Column& column = *columns_[i];
    if (!column.meaning.is_axis()) continue;
    const double number = NumberIn(cells[i]);
    if (IsKnown(number) && column.meaning.role == Role::kEpoch) counters.epoch = number;
    if (IsKnown(number) && column.meaning.role == Role::kStep) ++step_columns;
    const bool is_given =
        IsKnown(number) || spec_.notation.Read(cells[i].text).kind != Notation::Kind::kMissing;
    // A key such as "step": "validation" is no rival to an axis that holds numbers.
    const bool is_better =
        axis_ == nullptr || !axis_->has_numbers
            ? axis_ == nullptr || IsKnown(number)
            : IsKnown(number) && column.meaning.step_rank < axis_->meaning.step_rank;
    if (is_given && is_better) {
      axis_ = &column;
      steps_ = {};
    }
    if (IsKnown(number)) columns_[i]->has_numbers = true;
  }
  for (const size_t i : special_) {
    if (columns_[i] != axis_) continue;
    cell = &cells[i];
    taken_[i] = 1;
  }
  // A row without a step, as of an evaluation, belongs to the step before it.
  if (cell == nullptr) return step_;
  double number = cell->number;
  if (!IsKnown(number)) {
    if (spec_.notation.Read(cell->text).kind == Notation::Kind::kMissing) return step_;
    number = spec_.notation.Read(cell->text.substr(0, cell->text.find('/'))).number;  // "3/100"
  }
  if (axis_->meaning.role == Role::kEpoch && IsFinite(number)) number = std::floor(number);
  if (!(std::abs(number) < kLargestStep) || number != std::floor(number)) {
    std::string message = fmt::format("line {} was skipped: '{}' in {} is not a whole number",
                                      position_.line, Excerpt(cell->text), axis_->name);
    // A word such as "Total" or "best" marks a row about the others.
    if (!IsKnown(number) && std::ranges::none_of(cell->text, IsDigit)) {
      problems_.Note(batch, position_.offset, std::move(message));
    } else {
      problems_.Damage(batch, position_.offset, std::move(message));
    }
    return std::nullopt;
  }

  counters.step = step_ = static_cast<int64_t>(number);
  counters.has_second_step = step_columns > 1;
  if (context_.as_written || axis_->meaning.role == Role::kEpoch) return step_;
  step_ = steps_.Place(counters);
  if (steps_.counts_within_epochs() && !std::exchange(noted_epochs_, true)) {
    problems_.Note(batch, position_.offset,
                   fmt::format("line {}: {} starts again with each epoch, so steps are counted on "
                               "from the epoch before",
                               position_.line, axis_->name));
  }
  return step_;
}

double RowReader::TakeTime(std::span<const Cell> cells, Batch& batch) {
  double time = kUnknown;
  for (const size_t i : special_) {
    Column& column = *columns_[i];
    if (column.meaning.role != Role::kTime || cells[i].text.empty()) continue;
    const double number = NumberIn(cells[i]);
    const double seconds =
        IsKnown(number) ? UnixSeconds(number) : DateInCell(cells[i].text, dates_);
    // A number has no doubtful time zone, so it wins over a date.
    if (IsKnown(seconds) && (IsKnown(number) || !IsKnown(time))) time = seconds;
    // A small number under `time` is a duration, and a measure like any other.
    taken_[i] = IsKnown(seconds) || !IsKnown(number);
    if (!IsKnown(seconds) && !column.noted && (taken_[i] != 0 || Words(column.name) != "time")) {
      column.noted = true;
      problems_.Note(batch, position_.offset,
                     fmt::format("line {}: '{}' in {} is neither Unix time nor a date such as "
                                 "2026-07-14 09:00:27, so it does not give the row's time",
                                 position_.line, Excerpt(cells[i].text), column.name));
    }
  }
  return time;
}

void RowReader::TakeGroup(std::span<const Cell> cells) {
  Group group{.worker = origin_.worker};
  int summary_cells = 0;
  for (const size_t i : special_) {
    const Role role = columns_[i]->meaning.role;
    const Cell& cell = cells[i];
    if (cell.text.empty()) continue;
    const bool is_text = !IsKnown(cell.number);
    const Mode mode = role == Role::kMode && is_text ? ModeNamedIn(cell.text) : Mode::kNone;
    if (role == Role::kSummary) {
      group.is_summary = !is_text && ++summary_cells == 2;
    } else if (mode != Mode::kNone) {
      group.mode = mode;
      // "test" and "val" are both evaluation, and must stay two series.
      const std::string words = Words(cell.text);
      if (words == "test" || words.find(' ') != std::string::npos) Append(group.split, words);
      taken_[i] = 1;
    } else if (role == Role::kWorker && (is_text || std::ranges::all_of(cell.text, IsDigit))) {
      group.worker.assign(is_text ? "" : "rank_").append(cell.text);
      taken_[i] = 1;
    } else if (role == Role::kGroup || (role == Role::kMode && is_text)) {
      Append(group.experiment, columns_[i]->name);
      group.experiment.append("=").append(cell.text);
      taken_[i] = 1;
    }
  }
  if (group_ != nullptr && *group_ == group) return;
  group_ = &*groups_.insert(std::move(group)).first;
  if (groups_.size() > kMostGroups) {
    throw ReadError(fmt::format("line {}: its rows name over {}", position_.line,
                                FormatCount(kMostGroups, "worker or run", "workers or runs")));
  }
}

bool RowReader::TakeNamedValue(std::span<const Cell> cells, int64_t step, double time,
                               Batch& batch) {
  std::optional<size_t> name;
  std::optional<size_t> value;
  for (const size_t i : special_) {
    const Role role = columns_[i]->meaning.role;
    if (role == Role::kValue) value = i;
    // Beside `metric` or `tag`, `name` is the experiment's.
    if (role == Role::kName && !cells[i].text.empty() &&
        (!name || Words(columns_[*name]->name) == "name")) {
      name = i;
    }
  }
  if (!name || !value) return false;
  taken_[*name] = taken_[*value] = 1;
  TakeValue(ColumnNamed(cells[*name].text), cells[*value], step, time, batch);
  return true;
}

void RowReader::TakeValue(Column& column, const Cell& cell, int64_t step, double time,
                          Batch& batch) {
  const Notation::Reading reading = IsKnown(cell.number)
                                        ? Notation::Reading{Notation::Kind::kNumber, cell.number}
                                        : spec_.notation.Read(cell.text);
  switch (reading.kind) {
    case Notation::Kind::kNumber:
      if (!column.first_text.empty()) {
        ReportText(column, std::exchange(column.first_text, {}), column.first_text_position, batch);
      }
      column.has_numbers = true;
      if (column.group != group_) ChooseSeries(column);
      batch.AddScalar(column.series, reading.number, step, time);
      break;
    case Notation::Kind::kText:
      if (column.has_numbers) {
        ReportText(column, cell.text, position_, batch);
      } else if (column.first_text.empty()) {
        column.first_text = Excerpt(cell.text);
        column.first_text_position = position_;
      }
      break;
    case Notation::Kind::kAmbiguous:
      problems_.Damage(
          batch, position_.offset,
          fmt::format("line {}: '{}' in {} was skipped: its mark may stand for decimals "
                      "or thousands; save the file with decimal points only",
                      position_.line, Excerpt(cell.text), column.name));
      break;
    case Notation::Kind::kMissing:
      break;
  }
}

void RowReader::ChooseSeries(Column& column) {
  const Series*& series = column.other_series[group_];
  if (series == nullptr) {
    SeriesKey key{
        .name = std::string(column.name), .worker = group_->worker, .label = origin_.label};
    if (column.meaning.role == Role::kValue && columns_.size() == 3 &&
        known_.contains("Wall time")) {
      const ExportedTag exported = TagOfExport(spec_.path);
      key.name = exported.tag;
      key.recorded_mode = exported.mode;
      if (!exported.run.empty()) Append(key.label, "run=" + exported.run);
    } else if (ModeNamedIn(column.name) == Mode::kNone) {
      key.recorded_mode = group_->mode == Mode::kNone ? file_mode_ : group_->mode;
    }
    Append(key.label, group_->split);
    Append(key.label, group_->experiment);
    std::vector<std::string> collections;
    if (group_->is_summary) {
      Append(key.label, "summary");
      collections = {"summaries"};
    } else if (column.meaning.role == Role::kTime && axis_ != nullptr &&
               (known_.contains("lr/pg0") || Words(column.name) != "time")) {
      collections = {"counters"};  // Ultralytics' `time` is the time so far, not that of a step.
    }
    series = &context_.series.Intern(key, [&collections] { return collections; });
  }
  column.group = group_;
  column.series = series;
}

// Other columns, such as a commit's hash, may well be digits in one row and text in the next.
void RowReader::ReportText(Column& column, std::string_view text, Position position, Batch& batch) {
  if (column.noted) return;
  std::string message = fmt::format("line {}: '{}' in {} is not a number, and was skipped",
                                    position.line, Excerpt(text), column.name);
  if (column.meaning.role == Role::kValue || NamesTrainingMeasure(column.name)) {
    problems_.Damage(batch, position.offset, std::move(message));
  } else {
    column.noted = true;
    problems_.Note(batch, position.offset, std::move(message));
  }
}

void RowReader::Finish(Batch& batch) {
  std::vector<std::string> names;
  for (const auto& [name, column] : known_) {
    names.push_back(name);
    // "0.91 ± 0.02" was meant as a score; "cosine2" under `lr_schedule` was not.
    const bool was_meant_as_number =
        std::ranges::any_of(column.first_text, IsDigit) &&
        (NamesLoss(name) || (IsDigit(column.first_text.front()) && NamesTrainingMeasure(name)));
    if (was_meant_as_number) {
      problems_.Note(batch, column.first_text_position.offset,
                     fmt::format("line {}: {} was not read: it holds '{}', and never one number",
                                 column.first_text_position.line, name, column.first_text));
    }
  }
  if (spec_.needs_step && axis_ == nullptr) {
    problems_.Note(batch, std::nullopt, "it has no step column, so it is read only when named");
  } else if (!spec_.requested_step.empty() && !known_.empty() &&
             (axis_ == nullptr || axis_->meaning.step_rank != Meaning::kRequestedStep)) {
    const std::string suggestion = Suggest(spec_.requested_step, std::move(names));
    problems_.Note(
        batch, std::nullopt,
        fmt::format("it has no column '{}' to take steps from, so {}{}{}", spec_.requested_step,
                    axis_ == nullptr ? "it was read without steps"
                                     : fmt::format("'{}' was used", axis_->name),
                    suggestion.empty() ? "" : "; ", suggestion));
  }
}

}  // namespace trainrules::tables
