#pragma once

#include "readers/tfevents/event_decoder.h"
#include "readers/tfevents/record_reader.h"

namespace trainrules::tfevents {

// Reads one event file.
class EventReader : public RecordReader {
 public:
  EventReader(std::filesystem::path path, const ReadContext& context,
              EventDecoder::SeriesFinder find_series);

 private:
  bool Decode(std::string_view record, LargeRecord* large, Batch& batch) override;

  EventDecoder decoder_;
};

}  // namespace trainrules::tfevents
