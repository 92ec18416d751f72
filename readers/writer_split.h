#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "readers/discovery.h"
#include "readers/series_table.h"

namespace trainrules {

// Tells a job that restarted from ranks that share a folder. Both write one tag to several files.
// After a restart the old file stays silent; if it writes again, the files are different workers,
// and mixing them would look like a restart at every step. Two formats are always kept apart, since
// one job's loggers may count in different units, such as steps and epochs.
class WriterSplit {
 public:
  explicit WriterSplit(SeriesTable& table) : table_(table) {}

  // Streams are numbered in the order of these calls.
  void AddStream(const FilePlan& first);

  // The series that a sample from `stream` belongs to. Call it in the order of the samples.
  const Series* Resolve(const Series* series, size_t stream) {
    const bool same_writer = series->index < owners_.size() && owners_[series->index] == stream;
    return same_writer ? series : ChangeWriter(series, stream);
  }

 private:
  static constexpr size_t kNobody = SIZE_MAX;

  struct Writer {
    std::string name;  // For when it turns out to be a worker of its own.
    std::string format;
  };

  const Series* ChangeWriter(const Series* series, size_t stream);
  const Series* UnderWorker(const Series* series, const std::string& worker);

  SeriesTable& table_;
  std::vector<Writer> writers_;
  std::vector<size_t> owners_;  // By series index.
  // By series index and a stream that lost it: that stream's own series, once it has written again.
  std::map<std::pair<uint32_t, size_t>, const Series*> displaced_;
  // By series index and a stream in another format than its owner: the series of that format.
  std::map<std::pair<uint32_t, size_t>, const Series*> twins_;
};

}  // namespace trainrules
