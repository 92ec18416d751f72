#include "readers/series_table.h"

#include "model/format.h"
#include "readers/io/storage.h"

namespace trainrules {

const Series& SeriesTable::Intern(const SeriesKey& key, const RecordedCollections& collections) {
  const std::lock_guard lock(mutex_);
  if (const auto found = series_.find(key); found != series_.end()) return found->second;
  if (series_.size() >= limit_) {
    throw ReadError("the run has over " + FormatCount(limit_, "series", "series") +
                    "; is the step part of a name such as '" + key.name + "'?");
  }
  Series series;
  static_cast<SeriesKey&>(series) = key;
  series.index = static_cast<uint32_t>(series_.size());
  series.mode = key.recorded_mode;
  if (collections) series.collections = collections();
  if (place_) place_(series);
  return series_.emplace(key, std::move(series)).first->second;
}

}  // namespace trainrules
