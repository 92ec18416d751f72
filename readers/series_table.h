#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "model/series.h"

namespace trainrules {

// The series of one run. Safe to use from several threads; references stay valid.
class SeriesTable {
 public:
  static constexpr size_t kMostSeries = 1'000'000;

  // Completes a new series, whose key and recorded collections are set, with what it means.
  using Placer = std::function<void(Series&)>;
  using RecordedCollections = std::function<std::vector<std::string>()>;

  explicit SeriesTable(Placer place, size_t limit = kMostSeries)
      : place_(std::move(place)), limit_(limit) {}

  // `collections` is asked only for a new series. Throws ReadError past the limit.
  const Series& Intern(const SeriesKey& key, const RecordedCollections& collections = nullptr);

 private:
  Placer place_;
  size_t limit_;
  std::mutex mutex_;
  std::map<SeriesKey, Series> series_;
};

}  // namespace trainrules
