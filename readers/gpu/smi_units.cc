#include "readers/gpu/smi_units.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "model/text.h"
#include "readers/gpu/smi_cells.h"
#include "readers/text/timestamp.h"

namespace trainrules::smi {
namespace {

// A column's kind is its unit, or one of these.
constexpr std::string_view kTime = "timestamp";
constexpr std::string_view kUuid = "uuid";
constexpr std::string_view kBusId = "pci.bus_id";
constexpr std::string_view kNumber = "number";
constexpr std::string_view kText = "text";

struct Column {
  std::string_view kind;  // Empty if every cell is missing.
  std::vector<double> values;
  std::string name;

  double Sum() const { return std::accumulate(values.begin(), values.end(), 0.0); }
};

// Empty for a cell that nvidia-smi does not print.
std::string_view KindOf(std::string_view cell, TimestampParser& timestamps) {
  if (cell.size() > 4 && cell[4] == '/' && timestamps.Parse(cell)) return kTime;
  if (cell.starts_with("GPU-")) return kUuid;
  if (cell.starts_with("0000") && std::ranges::count(cell, ':') == 2) return kBusId;
  if (cell.find_first_of(":=") != std::string_view::npos) return {};
  if (!IsDigit(cell.front()) || !ParseReading(cell)) return kText;
  const size_t space = cell.find(' ');
  return space == std::string_view::npos ? kNumber : cell.substr(space + 1);
}

// Nothing unless nearly all lines are rows of the same kinds of cell.
std::optional<std::vector<Column>> ReadColumns(std::span<const std::string_view> lines) {
  std::vector<Column> columns(SplitCells(lines.front(), ',').size());
  TimestampParser timestamps;
  size_t others = 0;
  for (const std::string_view line : lines) {
    const Cells cells = SplitCells(line, ',');
    bool fits = cells.size() == columns.size();
    for (size_t i = 0; fits && i < cells.size(); ++i) {
      if (IsMissing(cells[i])) continue;
      const std::string_view kind = KindOf(cells[i], timestamps);
      if (columns[i].kind.empty()) columns[i].kind = kind;
      fits = !kind.empty() && kind == columns[i].kind;
      if (fits) columns[i].values.push_back(ParseReading(cells[i]).value_or(0));
    }
    // The last may be unfinished.
    if (!fits && (line.data() == lines.front().data() || ++others > 1 + lines.size() / 10)) {
      return std::nullopt;
    }
  }
  return columns;
}

std::vector<Column*> OfKind(std::vector<Column>& columns, std::string_view kind) {
  std::vector<Column*> found;
  for (Column& column : columns) {
    if (column.kind == kind) found.push_back(&column);
  }
  return found;
}

// Indexes go round, as in 0 1 2 0 1 2. One GPU needs none.
bool IsIndex(const Column& column) {
  constexpr double kMostDevices = 16;
  const std::vector<double>& values = column.values;
  if (*std::ranges::max_element(values) >= kMostDevices) return false;
  const auto round =
      static_cast<size_t>(std::find(values.begin() + 1, values.end(), values[0]) - values.begin());
  for (size_t i = 1; i < values.size(); ++i) {
    if (i < round ? values[i] <= values[i - 1] : values[i] != values[i - round]) return false;
  }
  return true;
}

// The usual queries ask for utilization.gpu, and then perhaps for utilization.memory, which is
// lower. A third percentage is the fan's, in no usual place.
void NamePercentages(const std::vector<Column*>& columns) {
  if (columns.empty() || columns.size() > 2) return;
  // The margin is for a GPU that is nearly idle, where either can be the higher.
  if (columns.back()->Sum() > 1.1 * columns.front()->Sum() + 100) return;
  columns.back()->name = "utilization.memory [%]";
  columns.front()->name = "utilization.gpu [%]";
}

// Used and free memory look alike, so only a lone figure beside the total is taken for used.
void NameMemory(std::vector<Column*> columns) {
  constexpr double kLeastTotal = 1024;
  if (columns.empty()) return;
  const auto largest = std::ranges::max_element(columns, {}, &Column::Sum);
  const std::vector<double>& sizes = (*largest)->values;
  const bool is_steady =
      sizes.front() >= kLeastTotal && std::ranges::count(sizes, sizes.front()) == std::ssize(sizes);
  if (columns.size() > 1 && is_steady) {
    (*largest)->name = "memory.total [MiB]";
    columns.erase(largest);
    // The free memory of a spare GPU, taken for used, would make it look held and idle.
    if (*std::ranges::max_element(columns.front()->values) > 0.95 * sizes.front()) return;
  } else if (is_steady) {
    return;  // The total, or what a job holds.
  }
  if (columns.size() == 1) columns.front()->name = "memory.used [MiB]";
}

}  // namespace

std::optional<std::vector<std::string>> GuessHeader(std::span<const std::string_view> lines) {
  if (lines.empty() || lines.front().find(", ") == std::string_view::npos) return std::nullopt;
  std::optional<std::vector<Column>> read = ReadColumns(lines);
  if (!read) return std::nullopt;
  std::vector<Column>& columns = *read;
  const auto has = [&](std::string_view kind) { return !OfKind(columns, kind).empty(); };
  const bool has_telling_time = has(kTime) && lines.front().find('.') != std::string_view::npos;
  if (!has("MiB") && !has(kUuid) && !(has("%") && (has("W") || has(kNumber) || has(kTime))) &&
      !(has_telling_time && has(kNumber))) {
    return std::nullopt;
  }

  for (const std::string_view kind : {kTime, kUuid, kBusId}) {
    if (has(kind)) OfKind(columns, kind).front()->name = kind;
  }
  const std::vector<Column*> numbers = OfKind(columns, kNumber);
  if (!numbers.empty() && IsIndex(*numbers.front())) numbers.front()->name = "index";
  NamePercentages(OfKind(columns, "%"));
  NameMemory(OfKind(columns, "MiB"));
  if (const auto watts = OfKind(columns, "W"); watts.size() == 1) watts[0]->name = "power.draw [W]";

  std::vector<std::string> header;
  header.reserve(columns.size());
  for (const Column& column : columns) {
    header.push_back(column.name.empty() ? fmt::format("column {}", header.size() + 1)
                                         : column.name);
  }
  return header;
}

}  // namespace trainrules::smi
