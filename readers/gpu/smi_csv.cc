#include "readers/gpu/smi_csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/text.h"
#include "readers/console/probe.h"
#include "readers/gpu/gpu_log.h"
#include "readers/gpu/smi_cells.h"
#include "readers/gpu/smi_units.h"
#include "readers/text/timestamp.h"

namespace trainrules {
namespace {

using smi::Cells;
using Header = std::vector<std::string>;

// Without a column that names the GPU, the rows of one round are told by their close times.
class Rounds {
 public:
  int PositionAt(double time) {
    constexpr int kMostDevices = 16;
    const double gap = std::abs(time - previous_time_);
    previous_time_ = time;
    // A GPU can take a tenth of a second to answer. The longest gap may be a pause.
    position_ = gap < std::clamp(second_longest_gap_ / 4, 0.05, 0.3) ? position_ + 1 : 0;
    if (gap > second_longest_gap_) {
      second_longest_gap_ = std::min(gap, longest_gap_);
      longest_gap_ = std::max(gap, longest_gap_);
    }
    // Rows that never pause are one GPU, sampled quickly.
    never_pauses_ = never_pauses_ || position_ == kMostDevices;
    return never_pauses_ ? 0 : position_;
  }

 private:
  double previous_time_ = kUnknown;
  double longest_gap_ = 0;
  double second_longest_gap_ = 0;
  int position_ = 0;
  bool never_pauses_ = false;
};

class SmiCsvReader : public GpuLogReader {
 public:
  // `guessed` is the header of a file that has none.
  SmiCsvReader(const std::filesystem::path& path, const ReadContext& context, const Origin& origin,
               const Header& guessed)
      : GpuLogReader(path, context, origin), columns_are_guessed_(!guessed.empty()) {
    ReadHeader({guessed.begin(), guessed.end()});
  }

 private:
  struct Column {
    std::string name;
    bool is_reading = false;
    bool is_percent = false;
    bool is_whole = false;  // Of memory, which has thousands and no decimals.
    bool holds_numbers = false;
  };

  void OnLine(const Line& line, Batch& batch) override {
    if (std::exchange(columns_are_guessed_, false)) NoteGuess(batch);
    // Appended logs repeat the header, perhaps with other columns.
    if (const std::optional<char> separator = smi::HeaderSeparator(line.text)) {
      separator_ = *separator;
      if (line.terminated) ReadHeader(smi::SplitCells(line.text, separator_));
      return;
    }
    Cells cells = smi::SplitCells(line.text, separator_);
    if (columns_.empty() || std::ranges::all_of(cells, &std::string_view::empty) ||
        cells.front().starts_with('#')) {
      return;
    }
    while (cells.size() > columns_.size() && cells.back().empty()) cells.pop_back();
    if (!line.terminated && !IsWhole(cells)) {
      NoteUnfinished(line, batch);
    } else if (cells.size() == columns_.size()) {
      ReadRow(cells, line, batch);
    } else {
      SkipLine(line,
               fmt::format("it has {} cells and the header has {}", cells.size(), columns_.size()),
               batch);
    }
  }

  void NoteGuess(Batch& batch) {
    Header names;
    std::ranges::transform(columns_, std::back_inserter(names), &Column::name);
    problems().Note(batch, std::nullopt,
                    fmt::format("there is no header, so the columns were named by their units: {}; "
                                "put the right header above them if that is wrong",
                                Join(names, ", ")));
  }

  // A last cell of "9" may be the start of "95 %".
  bool IsWhole(const Cells& cells) const {
    return cells.size() == columns_.size() && !cells.back().empty() &&
           !(IsDigit(cells.back().back()) && cells.back().size() < last_cell_width_);
  }

  void ReadHeader(const Cells& cells) {
    std::vector<std::string> fields;
    std::ranges::transform(cells, std::back_inserter(fields), smi::FieldName);
    const auto column_of = [&fields](std::string_view field) -> std::optional<size_t> {
      const auto found = std::ranges::find(fields, field);
      if (found == fields.end()) return std::nullopt;
      return found - fields.begin();
    };
    time_column_ = column_of("timestamp");
    mig_column_ = column_of("mig.mode.current");
    device_column_.reset();
    for (const std::string_view field : {"index", "uuid", "pci.bus_id"}) {
      if (!device_column_) device_column_ = column_of(field);
    }
    columns_.clear();
    for (size_t i = 0; i < cells.size(); ++i) {
      const bool is_percent = fields[i].starts_with("utilization.");
      columns_.push_back({std::string(cells[i]),
                          !fields[i].empty() && !smi::IsIdentifier(fields[i]), is_percent,
                          fields[i].starts_with("memory."), is_percent || cells[i].ends_with(']')});
    }
    while (!columns_.empty() && columns_.back().name.empty()) columns_.pop_back();
  }

  void ReadRow(const Cells& cells, const Line& line, Batch& batch) {
    last_cell_width_ = smi::IsMissing(cells.back()) ? last_cell_width_ : cells.back().size();
    const double time = time_column_ ? TimeOf(cells[*time_column_], line, batch) : kUnknown;
    const std::string device = device_column_ ? DeviceNamed(cells[*device_column_])
                                              : std::to_string(rounds_.PositionAt(time));
    if (device.empty()) return SkipLine(line, "it does not say which GPU it is of", batch);
    // Some drivers print 0 for the utilization of a GPU that is split.
    const bool is_split = mig_column_ && cells[*mig_column_] == "Enabled";
    for (size_t i = 0; i < cells.size(); ++i) {
      Column& column = columns_[i];
      if (!column.is_reading || (column.is_percent && is_split)) continue;
      const GpuReading reading{.name = column.name,
                               .device = device,
                               .time = time,
                               .is_percent = column.is_percent,
                               .may_be_text = !column.holds_numbers};
      column.holds_numbers |=
          AddCell(reading, smi::PlainNumber(cells[i], column.is_whole), line, batch);
    }
  }

  // A spreadsheet may have made 1 into "1.0".
  static std::string DeviceNamed(std::string_view cell) {
    const size_t point = cell.find_first_not_of("0123456789");
    const bool has_zero_fraction = point != std::string_view::npos && point > 0 &&
                                   cell.find_first_not_of(".,0", point) == std::string_view::npos;
    return std::string(has_zero_fraction ? cell.substr(0, point) : cell);
  }

  double TimeOf(std::string_view cell, const Line& line, Batch& batch) {
    const std::optional<double> time = timestamps_.Parse(cell);
    if (!time && !std::exchange(noted_time_, true)) {
      problems().Note(batch, line.offset,
                      fmt::format("line {}: '{}' is not a time such as 2026/07/14 09:00:27.792; "
                                  "such rows are read without one",
                                  line.number, cell.substr(0, 40)));
    }
    return time.value_or(kUnknown);
  }

  char separator_ = ',';
  std::vector<Column> columns_;
  bool columns_are_guessed_;
  std::optional<size_t> time_column_;
  std::optional<size_t> device_column_;
  std::optional<size_t> mig_column_;
  TimestampParser timestamps_;
  Rounds rounds_;
  size_t last_cell_width_ = 0;
  bool noted_time_ = false;
};

class SmiCsvFormat : public Format {
 public:
  std::string_view name() const override { return "nvidia-smi-csv"; }
  std::string_view description() const override {
    return "GPU logs from `nvidia-smi --query-gpu=... --format=csv`";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    constexpr size_t kMostLinesAboveHeader = 20;
    const HeadLines head(file);
    const std::span<const std::string_view> lines = head.lines();
    for (size_t i = 0; i < lines.size() && i <= kMostLinesAboveHeader; ++i) {
      if (const std::optional<char> separator = smi::HeaderSeparator(lines[i])) {
        return ClaimWithHeader(file, lines, i, *separator);
      }
    }
    return ClaimWithoutHeader(file, lines);
  }

 private:
  static std::optional<Claim> ClaimWithHeader(Candidate& file,
                                              std::span<const std::string_view> lines,
                                              size_t header, char separator) {
    size_t width = 0;
    size_t others = 0;
    for (const std::string_view line : lines.subspan(header)) {
      const size_t cells = smi::SplitCells(line, separator).size();
      if (smi::HeaderSeparator(line)) width = cells;
      others += cells == width ? 0 : 1;
    }
    const bool is_mixed = header > 0 || others > 0 || width == 1;
    if (others > 1 + (lines.size() - header) / 2 || (header > 0 && console::IsCodeOrProse(file)) ||
        (is_mixed && IsJobOutput(file))) {
      return std::nullopt;
    }
    return ClaimGpuLog<SmiCsvReader>(file, Header());
  }

  static std::optional<Claim> ClaimWithoutHeader(Candidate& file,
                                                 std::span<const std::string_view> lines) {
    const std::optional<Header> header = smi::GuessHeader(lines);
    if (!header || IsJobOutput(file)) return std::nullopt;
    const auto is_reading = [](const std::string& name) { return name.ends_with(']'); };
    if (std::ranges::any_of(*header, is_reading)) return ClaimGpuLog<SmiCsvReader>(file, *header);
    const std::string cause =
        "rows like nvidia-smi's, with no header and no units that tell the columns apart; put the "
        "query's fields above them, as in 'timestamp, index, utilization.gpu'";
    return Claim{.skip_reason = cause, .note = cause};
  }
};

}  // namespace

std::unique_ptr<Format> MakeSmiCsvFormat() { return std::make_unique<SmiCsvFormat>(); }

}  // namespace trainrules
