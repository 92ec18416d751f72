#pragma once

#include "readers/tfevents/event_decoder.h"
#include "readers/tfevents/record_reader.h"
#include "readers/tfprof/event_traces.h"

namespace trainrules::tfevents {

// Reads one event file.
class EventReader : public RecordReader {
 public:
  // `worker` is that of its RunMetadata.
  EventReader(const std::filesystem::path& path, const ReadContext& context,
              EventDecoder::SeriesFinder find_series, std::string worker = "");

 private:
  bool Decode(std::string_view record, LargeRecord* large, Batch& batch) override;
  size_t DecodeRepeats(std::string_view records, Batch& batch) override {
    return decoder_.DecodeRepeats(records, batch);
  }

  EventDecoder decoder_;
  tfprof::EventTraces traces_;
};

}  // namespace trainrules::tfevents
