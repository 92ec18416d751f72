#pragma once

#include <deque>
#include <memory>

#include "readers/discovery.h"
#include "readers/reader.h"

namespace trainrules {

// Reads a stream's files to their end, in order, while pool threads read ahead: the next batch of
// the current file, and the first batch of the next few files.
class Stream {
 public:
  // `plan` and `context` must outlive the stream.
  Stream(const StreamPlan& plan, const ReadContext& context, uint64_t budget);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // Replaces `batch` with the next one and returns its file, or returns null at the end.
  // A file that cannot be read becomes a problem in the batch.
  const FilePlan* Next(Batch& batch);

 private:
  struct OpenFile {
    const FilePlan* plan = nullptr;
    std::unique_ptr<Reader> reader;
    Batch batch;
    Progress progress = Progress::kMore;
    std::shared_ptr<Job> job;
  };

  void OpenMore();
  void ReadAhead(OpenFile& file);

  const StreamPlan& plan_;
  const ReadContext& context_;
  uint64_t budget_;
  size_t opened_ = 0;
  std::deque<OpenFile> open_;
};

}  // namespace trainrules
