#include "readers/gpu/smi_csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "model/text.h"
#include "readers/gpu/smi_cells.h"
#include "readers/text/line_reader.h"

namespace trainrules {
namespace {

using Cells = std::vector<std::string_view>;

class SmiCsvReader : public LineReader {
 public:
  SmiCsvReader(const std::filesystem::path& path, const ReadContext& context, Origin origin)
      : LineReader(path, context), origin_(std::move(origin)) {
    // A log covers one machine, and its name is all that tells two machines apart.
    if (origin_.worker.empty()) {
      origin_.worker = origin_.label.empty() ? path.stem().string() : origin_.label;
    }
    origin_.label.clear();
  }

 private:
  struct Column {
    std::string name;
    bool is_reading = false;
    bool is_percent = false;
  };

  void OnLine(const Line& line, Batch& batch) override {
    const Cells cells = smi::SplitCells(line.text);
    if (std::ranges::all_of(cells, &std::string_view::empty)) return;
    if (smi::IsHeader(cells)) {  // Appended logs repeat it, perhaps with other columns.
      ReadHeader(cells);
    } else if (!line.terminated && !IsWhole(cells)) {
      problems().Note(batch, line.offset, "the last line is unfinished; all before it was read");
    } else if (cells.size() == columns_.size()) {
      ReadRow(cells, line, batch);
    } else if (!columns_.empty()) {
      problems().Damage(batch, line.offset,
                        fmt::format("line {} was skipped: it has {} cells and the header has {}",
                                    line.number, cells.size(), columns_.size()));
    }
  }

  // A last cell of "9" may be the start of "95 %".
  bool IsWhole(const Cells& cells) const {
    return cells.size() == columns_.size() && !cells.back().empty() &&
           !(last_cell_had_unit_ && IsDigit(cells.back().back()));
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
    device_column_.reset();
    for (const std::string_view field : {"index", "uuid", "pci.bus_id"}) {
      if (!device_column_) device_column_ = column_of(field);
    }
    columns_.clear();
    for (size_t i = 0; i < cells.size(); ++i) {
      columns_.push_back({std::string(cells[i]), !smi::IsIdentifier(fields[i]),
                          fields[i].starts_with("utilization.")});
    }
    series_.clear();
  }

  void ReadRow(const Cells& cells, const Line& line, Batch& batch) {
    last_cell_had_unit_ = !cells.back().empty() && !IsDigit(cells.back().back());
    double time = kUnknown;
    if (time_column_) {
      time = timestamps_.Parse(cells[*time_column_]).value_or(kUnknown);
      if (!IsKnown(time) && !std::exchange(noted_time_, true)) {
        problems().Note(batch, line.offset,
                        fmt::format("line {}: '{}' is not a time such as 2026/07/14 09:00:27.792; "
                                    "such rows are read without one",
                                    line.number, cells[*time_column_]));
      }
    }
    const std::string device =
        device_column_ ? std::string(cells[*device_column_]) : DeviceByPosition(time);
    std::vector<const Series*>& series = series_[device];
    series.resize(columns_.size());

    for (size_t i = 0; i < cells.size(); ++i) {
      const Column& column = columns_[i];
      if (!column.is_reading || smi::IsMissing(cells[i])) continue;
      const std::optional<double> value = smi::ParseReading(cells[i]);
      if (column.is_percent && !value) {
        problems().Damage(
            batch, line.offset,
            fmt::format("line {}: '{}' in {} is not a number", line.number, cells[i], column.name));
      } else if (column.is_percent && (*value < 0 || *value > 100)) {
        problems().Note(batch, line.offset,
                        fmt::format("line {}: '{}' in {} is no percentage, and counts as unknown",
                                    line.number, cells[i], column.name));
      } else if (value) {
        if (series[i] == nullptr) {
          series[i] = &context().series.Intern({column.name, origin_.worker, device});
        }
        batch.AddScalar(series[i], *value, kNoStep, time);
      }
    }
  }

  // Without a column that names the GPU, the rows of one round are told by their close times.
  std::string DeviceByPosition(double time) {
    constexpr double kSameRoundSeconds = 0.05;
    constexpr int kMostDevices = 16;
    position_ = std::abs(time - previous_time_) < kSameRoundSeconds ? position_ + 1 : 0;
    previous_time_ = time;
    // Rows that never pause are one GPU, sampled quickly.
    never_pauses_ = never_pauses_ || position_ == kMostDevices;
    return std::to_string(never_pauses_ ? 0 : position_);
  }

  Origin origin_;
  std::vector<Column> columns_;
  std::optional<size_t> time_column_;
  std::optional<size_t> device_column_;
  std::map<std::string, std::vector<const Series*>> series_;  // By device, then by column.
  smi::TimestampParser timestamps_;
  double previous_time_ = kUnknown;
  int position_ = 0;
  bool never_pauses_ = false;
  bool last_cell_had_unit_ = false;
  bool noted_time_ = false;
};

class SmiCsvFormat : public Format {
 public:
  std::string_view name() const override { return "nvidia-smi-csv"; }
  std::string_view description() const override {
    return "GPU logs from `nvidia-smi --query-gpu=... --format=csv`, with their header";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string text = DecodeText(file.head());
    const std::string_view start = Trim(text);
    if (!smi::IsHeader(smi::SplitCells(start.substr(0, start.find_first_of("\r\n"))))) {
      return std::nullopt;
    }
    return Claim{.open =
                     [path = file.path()](const ReadContext& context, const Origin& origin) {
                       return std::make_unique<SmiCsvReader>(path, context, origin);
                     },
                 .source = file.path(),
                 .folder = file.absolute().parent_path(),
                 .telemetry = true};
  }
};

}  // namespace

std::unique_ptr<Format> MakeSmiCsvFormat() { return std::make_unique<SmiCsvFormat>(); }

}  // namespace trainrules
