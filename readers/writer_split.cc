#include "readers/writer_split.h"

#include "readers/io/storage.h"

namespace trainrules {

// "events.out.tfevents.1700000000.node3.4242.0" is written by "node3.4242.0".
void WriterSplit::AddStream(const FilePlan& first) {
  constexpr std::string_view kMarker = "tfevents.";
  const std::string name = first.path.filename();
  const size_t marker = name.find(kMarker);
  const size_t dot = marker == std::string::npos ? marker : name.find('.', marker + kMarker.size());
  writers_.push_back({dot == std::string::npos ? name : name.substr(dot + 1), first.format});
}

const Series* WriterSplit::ChangeWriter(const Series* series, size_t stream) {
  if (series->index >= owners_.size()) owners_.resize(series->index + 1, kNobody);
  const size_t owner = owners_[series->index];
  if (owner != kNobody && writers_[owner].format != writers_[stream].format) {
    const Series*& twin = twins_[{series->index, stream}];
    if (twin == nullptr) twin = UnderWorker(series, writers_[stream].format);
    return twin == series ? series : Resolve(twin, stream);
  }
  const auto lost = displaced_.find({series->index, stream});
  if (lost == displaced_.end()) {
    const size_t previous = std::exchange(owners_[series->index], stream);
    if (previous != kNobody) displaced_[{series->index, previous}] = nullptr;
    return series;
  }
  if (lost->second == nullptr) lost->second = UnderWorker(series, writers_[stream].name);
  return lost->second;
}

const Series* WriterSplit::UnderWorker(const Series* series, const std::string& worker) {
  SeriesKey key = *series;
  key.worker += (key.worker.empty() ? "" : "/") + worker;
  try {
    return &table_.Intern(key, [series] { return series->collections; });
  } catch (const ReadError&) {
    return series;  // The table is full; the samples are still judged.
  }
}

}  // namespace trainrules
