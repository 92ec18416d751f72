#include "readers/gpu/gpu_log.h"

#include <fmt/core.h>

#include "readers/console/probe.h"
#include "readers/gpu/smi_cells.h"
#include "readers/text/line_endings.h"

namespace trainrules {
namespace {

// A log covers one machine, and its name is all that tells two machines apart.
std::string WorkerOf(const std::filesystem::path& path, const Origin& origin) {
  if (!origin.worker.empty()) return origin.worker;
  if (!origin.label.empty()) return origin.label;
  if (path == "-") return "";
  return (path.extension() == ".gz" ? path.stem() : path).stem();
}

}  // namespace

GpuLogReader::GpuLogReader(const std::filesystem::path& path, const ReadContext& context,
                           const Origin& origin)
    : LineReader(path, context),
      worker_(WorkerOf(path, origin)),
      worker_is_given_(!origin.worker.empty()) {}

void GpuLogReader::Add(const GpuReading& reading, const Line& line, Batch& batch) {
  if (reading.is_percent && !(reading.value >= 0 && reading.value <= 100)) {
    problems().Note(batch, line.offset,
                    fmt::format("line {}: {} in {} is no percentage, and counts as unknown",
                                line.number, reading.value, reading.name));
    return;
  }
  batch.AddScalar(SeriesOf(reading), reading.value, kNoStep, reading.time);
}

bool GpuLogReader::AddCell(GpuReading reading, std::string_view cell, const Line& line,
                           Batch& batch) {
  if (smi::IsMissing(cell)) return false;
  const std::optional<double> value = smi::ParseReading(cell);
  if (value) {
    reading.value = *value;
    Add(reading, line, batch);
  } else if (!reading.may_be_text) {
    problems().Damage(batch, line.offset,
                      fmt::format("line {}: '{}' in {} is not a number", line.number,
                                  cell.substr(0, 40), reading.name));
  }
  return value.has_value();
}

void GpuLogReader::SkipLine(const Line& line, std::string_view cause, Batch& batch) {
  problems().Damage(batch, line.offset, fmt::format("line {} was skipped: {}", line.number, cause));
}

void GpuLogReader::NoteUnfinished(const Line& line, Batch& batch) {
  problems().Note(batch, line.offset, "the last line is unfinished; all before it was read");
}

const Series* GpuLogReader::SeriesOf(const GpuReading& reading) {
  const std::string_view worker =
      reading.host.empty() || worker_is_given_ ? std::string_view(worker_) : reading.host;
  const auto found = series_.find(std::tuple(reading.device, reading.name, worker));
  if (found != series_.end()) return found->second;
  if (series_.size() == kMostSeries) throw ReadError("the GPU log has over 100,000 series");
  const Series& series = context().series.Intern(
      {std::string(reading.name), std::string(worker), std::string(reading.device)});
  return series_[{series.device, series.name, series.worker}] = &series;
}

HeadLines::HeadLines(Candidate& file) : text_(DecodeText(file.head())) {
  const size_t last_ending = text_.find_last_of("\r\n");
  if (file.head().size() >= Candidate::kHeadBytes && last_ending != std::string::npos) {
    text_.resize(last_ending);
  }
  lines_ = FilledLines(text_);
}

bool IsJobOutput(Candidate& file) {
  try {
    return console::SearchForMetrics(file) == console::Finding::kMetrics;
  } catch (const ReadError&) {
    return false;  // The source's pattern is of no use, which is said of the files that it is for.
  }
}

}  // namespace trainrules
