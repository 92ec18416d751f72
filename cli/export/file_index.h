#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "readers/discovery.h"
#include "readers/tfevents/hook_event.h"

namespace trainrules {

// Where a sample lies in its file: it is its series' `nth` in a part that can be read by itself.
struct SamplePlace {
  size_t part = 0;
  uint64_t nth = 0;
};

// Lists one file's samples as it grows, without their elements, and reads a tensor when asked.
// An event file is read in parts, so the cost of a tensor does not depend on the file's size.
class FileIndex {
 public:
  using SampleSink = std::function<void(const Sample&, SamplePlace)>;

  // `may_grow` is false where the file will be looked at only once.
  FileIndex(FilePlan plan, const Storage& storage, ThreadPool& pool, bool may_grow);
  FileIndex(const FileIndex&) = delete;
  FileIndex& operator=(const FileIndex&) = delete;
  ~FileIndex();

  // Gives what is new, and may repeat a log's last samples. Returns false if nothing has changed.
  // With `whole`, tensors come with their elements.
  bool Update(const FilePlan& plan, bool whole, const SampleSink& sink,
              std::vector<Problem>& problems);
  // The tensor, with its elements if they were saved. Throws ReadError.
  std::shared_ptr<const Tensor> Fetch(const SeriesKey& key, SamplePlace place) const;

  const FilePlan& plan() const { return plan_; }
  const std::optional<tfevents::HookHeader>& header() const { return header_; }
  bool ends_job() const { return ends_job_; }

 private:
  class Reading;

  void Start(const FilePlan& plan, const ByteSource& file, bool whole);
  void ReadOn(uint64_t known_samples, const SampleSink& sink, std::vector<Problem>& problems);

  FilePlan plan_;
  const Storage& storage_;
  ThreadPool& pool_;
  bool may_grow_;
  std::unique_ptr<Reading> reading_;  // Kept between updates only for an event file.
  bool has_parts_ = false;
  std::vector<uint64_t> part_starts_ = {0};  // The last is where reading goes on.
  std::optional<uint64_t> size_;
  int64_t modified_ = 0;
  uint64_t samples_ = 0;
  std::optional<tfevents::HookHeader> header_;
  bool ends_job_ = false;
};

}  // namespace trainrules
