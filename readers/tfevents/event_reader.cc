#include "readers/tfevents/event_reader.h"

#include "readers/tfevents/fields.h"

namespace trainrules::tfevents {
namespace {

// Media are left out.
Outlined OutlineOfEvent(int depth, uint32_t /*parent*/, uint32_t key) {
  if (depth == 0 && (key == Bytes(event::kGraph) || key == Bytes(event::kRunMetadata))) {
    return Outlined::kReference;
  }
  if (depth == 0) return key == Bytes(event::kSummary) ? Outlined::kMessage : Outlined::kIfShort;
  if (depth == 1) return key == Bytes(summary::kValue) ? Outlined::kMessage : Outlined::kIfShort;
  if (key == Bytes(value::kTensor)) return Outlined::kTensor;
  const bool describes = key == Bytes(value::kTag) || key == Bytes(value::kHistogram) ||
                         key == Bytes(value::kMetadata);
  return describes ? Outlined::kWhole : Outlined::kIfShort;
}

}  // namespace

EventReader::EventReader(const std::filesystem::path& path, const ReadContext& context,
                         EventDecoder::SeriesFinder find_series, std::string worker)
    : RecordReader(path, context, OutlineOfEvent),
      decoder_(std::move(find_series)),
      traces_(path, std::move(worker), context.series) {}

bool EventReader::Decode(std::string_view record, LargeRecord* large, Batch& batch) {
  if (decoder_.Decode(record, large, batch)) {
    if (auto why = traces_.Take(record, large, batch)) problems().Note(batch, offset(), *why);
  }
  if (!decoder_.notes().empty()) {
    for (std::string& note : decoder_.notes()) problems().Note(batch, offset(), std::move(note));
    decoder_.notes().clear();
  }
  return true;
}

}  // namespace trainrules::tfevents
