#include "readers/gpu/smi_table.h"

#include <algorithm>
#include <utility>

#include "model/text.h"
#include "readers/console/probe.h"
#include "readers/gpu/gpu_log.h"
#include "readers/gpu/smi_cells.h"
#include "readers/text/timestamp.h"

namespace trainrules {
namespace {

using smi::Cells;

bool IsTitle(std::string_view line) { return line.starts_with("| NVIDIA-SMI "); }

// The three cells of a line in the upper table. Empty for any other line.
Cells CellsOf(std::string_view line) {
  if (line.size() < 2 || line.front() != '|' || line.back() != '|') return {};
  Cells cells = smi::SplitCells(line.substr(1, line.size() - 2), '|');
  return cells.size() == 3 ? cells : Cells();
}

// A GPU takes two lines, and a third where it can be split:
//   |   0  NVIDIA A40              On  |   00000000:31:00.0 Off |                    0 |
//   |  0%   38C    P0      97W /  300W |    1835MiB /  46068MiB |     29%      Default |
class SmiTableReader : public GpuLogReader {
 public:
  SmiTableReader(const std::filesystem::path& path, const ReadContext& context,
                 const Origin& origin)
      : GpuLogReader(path, context, origin) {}

 private:
  void OnLine(const Line& line, Batch& batch) override {
    const std::string_view text = Trim(line.text);
    if (text.empty()) return;
    const Cells cells = CellsOf(text);
    if (const std::string device = std::exchange(device_, {}); !device.empty()) {
      if (!cells.empty()) return ReadGpu(device, cells, line, batch);
      if (!line.terminated) return NoteUnfinished(line, batch);
      SkipLine(line, "it should hold the readings of GPU " + device, batch);
    }
    if (IsTitle(text)) {
      time_ = std::exchange(next_time_, kUnknown);
    } else if (!cells.empty() && !cells[0].empty() && IsDigit(cells[0].front()) &&
               std::ranges::count(cells[1], ':') == 2) {
      device_ = smi::SplitWords(cells[0]).front();
    } else if (ReportsFailure(text)) {
      problems().Damage(batch, line.offset,
                        "nvidia-smi failed: " + std::string(text.substr(0, 160)));
    } else if (text.front() != '|' && text.front() != '+') {
      next_time_ = timestamps_.ParseDateLine(text).value_or(next_time_);
    }
  }

  static bool ReportsFailure(std::string_view text) {
    return text.starts_with("NVIDIA-SMI has failed") ||
           text.starts_with("Failed to initialize NVML") ||
           text.starts_with("Unable to determine the device handle");
  }

  void ReadGpu(const std::string& device, const Cells& cells, const Line& line, Batch& batch) {
    const auto add = [&](std::string_view name, const Cells& words, size_t i) {
      if (i >= words.size()) return;
      AddCell(
          {.name = name, .device = device, .time = time_, .is_percent = name.starts_with("util")},
          words[i], line, batch);
    };
    const Cells left = smi::SplitWords(cells[0]);
    const Cells memory = smi::SplitWords(cells[1]);
    add("fan.speed [%]", left, 0);
    add("temperature.gpu", left, 1);
    add("power.draw [W]", left, 3);
    add("power.limit [W]", left, 5);
    add("memory.used [MiB]", memory, 0);
    add("memory.total [MiB]", memory, 2);
    add("utilization.gpu [%]", smi::SplitWords(cells[2]), 0);
  }

  std::string device_;  // Set between a GPU's first and second line.
  double time_ = kUnknown;
  double next_time_ = kUnknown;
  TimestampParser timestamps_;
};

class SmiTableFormat : public Format {
 public:
  std::string_view name() const override { return "nvidia-smi-table"; }
  std::string_view description() const override {
    return "the table of plain `nvidia-smi`, appended in a loop";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const HeadLines head(file);
    const auto is_drawn = [](std::string_view line) { return line[0] == '|' || line[0] == '+'; };
    if (std::ranges::none_of(head.lines(), IsTitle) ||
        std::ranges::count_if(head.lines(), is_drawn) * 2 < std::ssize(head.lines()) ||
        console::IsCodeOrProse(file) || IsJobOutput(file)) {
      return std::nullopt;
    }
    return ClaimGpuLog<SmiTableReader>(file);
  }
};

}  // namespace

std::unique_ptr<Format> MakeSmiTableFormat() { return std::make_unique<SmiTableFormat>(); }

}  // namespace trainrules
