#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>

#include "readers/format.h"
#include "readers/text/line_reader.h"

namespace trainrules {

struct GpuReading {
  std::string_view name;
  std::string_view device;
  double value = 0;
  double time = kUnknown;
  bool is_percent = false;
  bool may_be_text = false;  // As in a column that has held no number so far.
  std::string_view host;     // Where the log names it.
};

// The base of readers of GPU logs, whose samples have a device and no step.
class GpuLogReader : public LineReader {
 public:
  static constexpr size_t kMostSeries = 100'000;

 protected:
  GpuLogReader(const std::filesystem::path& path, const ReadContext& context, const Origin& origin);

  // A percentage outside 0 to 100 is a driver's way to say "unknown", and is left out.
  void Add(const GpuReading& reading, const Line& line, Batch& batch);
  // A cell as nvidia-smi prints it, which may be missing. Returns whether it held a number.
  bool AddCell(GpuReading reading, std::string_view cell, const Line& line, Batch& batch);

  void SkipLine(const Line& line, std::string_view cause, Batch& batch);
  void NoteUnfinished(const Line& line, Batch& batch);

 private:
  const Series* SeriesOf(const GpuReading& reading);

  std::string worker_;
  bool worker_is_given_;
  std::map<std::tuple<std::string, std::string, std::string>, const Series*, std::less<>> series_;
};

// The lines in the file's head that are not blank, trimmed, and without one that the head cuts.
class HeadLines {
 public:
  explicit HeadLines(Candidate& file);
  HeadLines(const HeadLines&) = delete;
  HeadLines& operator=(const HeadLines&) = delete;

  const std::vector<std::string_view>& lines() const { return lines_; }

 private:
  std::string text_;
  std::vector<std::string_view> lines_;
};

// Whether the file is a job's own output, into which its script also printed the state of the GPUs.
bool IsJobOutput(Candidate& file);

// `settings` go to the reader's constructor after its usual arguments.
template <typename GpuReader, typename... Settings>
Claim ClaimGpuLog(const Candidate& file, const Settings&... settings) {
  return {.open =
              [path = file.path(), settings...](const ReadContext& context, const Origin& origin) {
                return std::make_unique<GpuReader>(path, context, origin, settings...);
              },
          .source = file.path(),
          .folder = file.absolute().parent_path(),
          .telemetry = true};
}

}  // namespace trainrules
