#pragma once

#include <deque>
#include <map>
#include <set>

#include "readers/discovery.h"
#include "readers/follow/summaries.h"

namespace trainrules {

// Reads a stream's files as they grow, and notices when what it has read no longer holds. A file
// that waits for bytes does not hold up the later ones. One thread uses it at a time.
class FollowedStream {
 public:
  struct Turn {
    Batch batch;
    bool is_broken = false;  // A file was rewritten, so the run has to be read afresh.
    double modified = 0;     // Of the file that was read, in Unix seconds.
  };

  // `series`, `pool` and `summaries` must outlive it.
  FollowedStream(std::string run, SeriesTable& series, ThreadPool& pool, Summaries& summaries);

  void Add(FilePlan plan);
  void NoteChange(const std::string& path);
  // A file can wait for another, such as an index, so a change anywhere may let it go on.
  void RetryWaiting();
  // No more bytes will come, so a cut-off file stays cut off.
  void Complete();

  bool HasWork() const { return !due_.empty(); }
  Turn Read(uint64_t budget);

 private:
  class GrowingStorage : public Storage {
   public:
    std::unique_ptr<ByteSource> Open(const std::filesystem::path& path) const override;
    bool is_complete = false;
  };
  // Bytes from a file's start and from where it ended. Appending leaves both as they are.
  struct Mark {
    std::string head;
    std::string tail;
    uint64_t tail_offset = 0;
  };
  struct File {
    FilePlan plan;
    std::unique_ptr<Reader> reader;
    bool is_done = false;
    FileStamp stamp;
    Mark mark;
  };

  // Returns whether the file still has its mark, and with `renew` takes a new one.
  static bool HasMark(File& file, bool renew);
  Progress ReadFile(File& file, uint64_t budget, Turn& turn);

  std::string run_;
  Summaries& summaries_;
  GrowingStorage storage_;
  ReadContext context_;
  std::deque<File> files_;
  std::map<std::string, size_t> numbers_;
  std::set<size_t> due_;
  std::set<size_t> waiting_;
};

}  // namespace trainrules
