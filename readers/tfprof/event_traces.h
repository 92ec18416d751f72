#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "readers/reader.h"
#include "readers/tfevents/large_record.h"

namespace trainrules::tfprof {

// The RunMetadata in one event file, each with the graph that came before it.
class EventTraces {
 public:
  static constexpr uint64_t kMostBytes = 256 << 20;

  EventTraces(std::string path, std::string worker, SeriesTable& series)
      : path_(std::move(path)), worker_(std::move(worker)), series_(series) {}

  // Takes an event that holds a graph or a RunMetadata, and returns why it is left out, if it is.
  // `large` is null unless `event` is that record's outline. Throws protozero's exceptions.
  std::optional<std::string> Take(std::string_view event, tfevents::LargeRecord* large,
                                  Batch& batch);

 private:
  std::string path_;
  std::string worker_;
  SeriesTable& series_;
  std::string graph_;  // Parsed only if a trace follows, which is rare.
};

}  // namespace trainrules::tfprof
