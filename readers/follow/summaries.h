#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "readers/discovery.h"
#include "readers/follow/file_stamp.h"

namespace trainrules {

// Keeps what was read of each checkpoint, so that a replay neither reads it again nor misses it
// once the job has deleted it. Without a folder they are kept in memory, within a limit. Safe to
// use from several threads.
class Summaries {
 public:
  explicit Summaries(std::optional<std::filesystem::path> folder);

  // A summary that cannot be written is only a lost saving, so nothing fails.
  void Save(const std::string& run, const FilePlan& file, const FileStamp& stamp,
            const Batch& batch);
  // Returns false if there is none of this very file, or it lacks what the rules now need. Where
  // the file has gone, any summary of it serves.
  bool Load(const FilePlan& file, const FileStamp& stamp, SeriesTable& series, Batch& batch) const;
  // Adds the run's deleted checkpoints to its plan. Jobs delete only old ones, so those with no
  // later one beside them were another job's, and are forgotten.
  void AddDeleted(RunPlan& run);

 private:
  struct Entry {
    std::string run;
    FilePlan file;      // It cannot be opened.
    std::string bytes;  // Where there is no folder.
  };

  std::filesystem::path PathOf(const std::string& file) const;

  std::optional<std::filesystem::path> folder_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;  // By the file's path.
  size_t bytes_in_memory_ = 0;
};

}  // namespace trainrules
