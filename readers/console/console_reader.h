#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "readers/console/line_parser.h"
#include "readers/console/step_axis.h"
#include "readers/text/line_reader.h"
#include "readers/text/own_output.h"
#include "readers/text/timestamp.h"

namespace trainrules::console {

class ConsoleReader : public LineReader {
 public:
  static constexpr size_t kMostSeries = 100'000;

  ConsoleReader(const std::filesystem::path& path, const ReadContext& context, Origin origin,
                const SourceSpec& source);

 private:
  struct Track {
    const Series* series = nullptr;
    int64_t step = kNoStep;
    double value = kUnknown;
    size_t width = 0;  // Of the last value's text.
  };

  struct Worker {
    StepAxis axis;
    std::map<std::tuple<Phase, std::string>, Track, std::less<>> tracks;
  };

  void OnLine(const Line& line, Batch& batch) override;
  void OnEnd(Batch& batch) override;

  void AddReadings(const ParsedLine& parsed, const Line& line, Batch& batch);
  static bool RepeatsSeries(const ParsedLine& parsed, const Worker& worker);
  Worker& WorkerNamed(const std::string& name);
  const Series& Intern(const Reading& reading, const std::string& worker);
  double TimeOf(std::string_view text);
  void NoteUnfinished(const Line& line, Batch& batch);

  Origin origin_;
  std::string step_key_;
  std::unique_ptr<LineParser> parser_;
  std::map<std::string, Worker> workers_;
  TimestampParser timestamps_;
  double marked_time_ = kUnknown;  // See captured_output.h.
  OwnOutput own_output_;
  size_t series_count_ = 0;
  bool has_samples_ = false;
  bool has_counter_ = false;
};

}  // namespace trainrules::console
