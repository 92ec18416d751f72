#include "readers/gpu/smi_dmon.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/text.h"
#include "readers/console/probe.h"
#include "readers/gpu/gpu_log.h"
#include "readers/gpu/smi_cells.h"
#include "readers/text/timestamp.h"

namespace trainrules {
namespace {

using smi::Cells;

// The names in "# gpu pwr sm" or "#Date Time gpu pwr sm". Empty for any other line.
Cells HeaderOf(std::string_view line) {
  if (!line.starts_with('#')) return {};
  Cells names = smi::SplitWords(line.substr(1));
  const auto gpu = std::ranges::find_if(
      names, [](std::string_view name) { return name != "Date" && name != "Time"; });
  constexpr auto kFirstOfGroup = std::to_array<std::string_view>(
      {"pwr", "sm", "mclk", "pviol", "fb", "sbecc", "rxpci", "pid"});
  const bool fits = gpu != names.end() && *gpu == "gpu" && gpu + 1 != names.end() &&
                    std::ranges::find(kFirstOfGroup, gpu[1]) != kFirstOfGroup.end();
  return fits ? names : Cells();
}

class SmiDmonReader : public GpuLogReader {
 public:
  SmiDmonReader(const std::filesystem::path& path, const ReadContext& context, const Origin& origin)
      : GpuLogReader(path, context, origin) {}

 private:
  void OnLine(const Line& line, Batch& batch) override {
    const std::string_view text = Trim(line.text);
    if (const Cells header = HeaderOf(text); !header.empty()) {
      names_.assign(header.begin(), header.end());
      gpu_column_ = static_cast<size_t>(std::ranges::find(header, "gpu") - header.begin());
    }
    if (text.empty() || text.starts_with('#') || names_.empty()) return;
    const Cells cells = smi::SplitWords(text);
    // Columns have fixed widths, so a whole row is as long as the one before.
    if (!line.terminated && (cells.size() != names_.size() || text.size() < row_width_)) {
      return NoteUnfinished(line, batch);
    }
    if (cells.size() != names_.size() || !IsDigit(cells[gpu_column_].front())) {
      return SkipLine(
          line, fmt::format("it is not a row of the header's {} columns", names_.size()), batch);
    }
    row_width_ = text.size();
    const double time = gpu_column_ == 2 ? TimeOf(cells[0], cells[1]) : kUnknown;
    for (size_t i = gpu_column_ + 1; i < cells.size(); ++i) {
      const std::string& name = names_[i];
      AddCell({.name = name,
               .device = cells[gpu_column_],
               .time = time,
               .is_percent = name == "sm" || name == "mem"},
              cells[i], line, batch);
    }
  }

  // "20260714" and "09:00:27".
  double TimeOf(std::string_view date, std::string_view clock) {
    if (date.size() != 8) return kUnknown;
    return timestamps_
        .Parse(
            fmt::format("{}/{}/{} {}", date.substr(0, 4), date.substr(4, 2), date.substr(6), clock))
        .value_or(kUnknown);
  }

  std::vector<std::string> names_;
  size_t gpu_column_ = 0;
  size_t row_width_ = 0;
  TimestampParser timestamps_;
};

class SmiDmonFormat : public Format {
 public:
  std::string_view name() const override { return "nvidia-smi-dmon"; }
  std::string_view description() const override { return "GPU logs from `nvidia-smi dmon`"; }

  std::optional<Claim> Recognise(Candidate& file) override {
    const HeadLines head(file);
    Cells header;
    size_t others = 0;
    for (const std::string_view line : head.lines()) {
      if (Cells names = HeaderOf(line); !names.empty()) header = std::move(names);
      if (line.starts_with('#')) continue;
      if (header.empty() || smi::SplitWords(line).size() != header.size()) ++others;
    }
    if (header.empty() || others > 1 + head.lines().size() / 2 || console::IsCodeOrProse(file) ||
        (others > 0 && IsJobOutput(file))) {
      return std::nullopt;
    }
    if (std::ranges::find(header, "pid") != header.end()) {
      return Claim::Skipped("`nvidia-smi pmon` lists processes and not GPUs; log `dmon` instead");
    }
    return ClaimGpuLog<SmiDmonReader>(file);
  }
};

}  // namespace

std::unique_ptr<Format> MakeSmiDmonFormat() { return std::make_unique<SmiDmonFormat>(); }

}  // namespace trainrules
