#include "readers/tfevents/event_reader.h"

#include "readers/tfevents/fields.h"

namespace trainrules::tfevents {
namespace {

// Graphs and media are left out.
Outlined OutlineOfEvent(int depth, uint32_t /*parent*/, uint32_t key) {
  if (depth == 0) return key == Bytes(event::kSummary) ? Outlined::kMessage : Outlined::kIfShort;
  if (depth == 1) return key == Bytes(summary::kValue) ? Outlined::kMessage : Outlined::kIfShort;
  if (key == Bytes(value::kTensor)) return Outlined::kTensor;
  const bool describes = key == Bytes(value::kTag) || key == Bytes(value::kHistogram) ||
                         key == Bytes(value::kMetadata);
  return describes ? Outlined::kWhole : Outlined::kIfShort;
}

}  // namespace

EventReader::EventReader(std::filesystem::path path, const ReadContext& context,
                         EventDecoder::SeriesFinder find_series)
    : RecordReader(std::move(path), context, OutlineOfEvent), decoder_(std::move(find_series)) {}

bool EventReader::Decode(std::string_view record, LargeRecord* large, Batch& batch) {
  decoder_.Decode(record, large, batch);
  if (!decoder_.notes().empty()) {
    for (std::string& note : decoder_.notes()) problems().Note(batch, offset(), std::move(note));
    decoder_.notes().clear();
  }
  return true;
}

}  // namespace trainrules::tfevents
