#include "readers/writer_split.h"

#include "readers/io/storage.h"

namespace trainrules {

const Series* WriterSplit::ChangeWriter(const Series* series, size_t stream) {
  if (series->index >= owners_.size()) owners_.resize(series->index + 1, kNobody);
  const auto lost = displaced_.find({series->index, stream});
  if (lost == displaced_.end()) {
    const size_t previous = std::exchange(owners_[series->index], stream);
    if (previous != kNobody) displaced_[{series->index, previous}] = nullptr;
    return series;
  }
  if (lost->second == nullptr) {
    SeriesKey key = *series;
    key.worker += (key.worker.empty() ? "" : "/") + writers_[stream];
    try {
      lost->second = &table_.Intern(key, [series] { return series->collections; });
    } catch (const ReadError&) {
      lost->second = series;  // The table is full; the samples are still judged.
    }
  }
  return lost->second;
}

}  // namespace trainrules
