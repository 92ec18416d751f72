#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "model/unknown.h"

namespace trainrules {

// What a watcher knows of its runs that a replay cannot tell. With a path, it outlives the process.
class Ledger {
 public:
  // A file that is missing or damaged is an empty ledger. Throws UsageError for a later version.
  explicit Ledger(std::optional<std::filesystem::path> path);

  // The name from which the run's alert ids are made: its own, unless it was known under another,
  // or a new job has replaced its logs and must not inherit the old job's ids. `marks` are those of
  // FollowedRun, and `exists` tells whether a run is still there.
  const std::string& NameForIds(const std::string& run, const std::set<uint64_t>& marks,
                                const std::function<bool(const std::string&)>& exists);

  // Whether the run was going on, so that its silence means something.
  bool WasLive(const std::string& run) const;
  void SetLive(const std::string& run, bool is_live);

  // The longest pause that was seen, which logs without times do not tell again. Or unknown.
  double PauseOf(const std::string& run) const;
  void SetPause(const std::string& run, double seconds);
  // The run's data has gone, so whatever comes in its place is a new job.
  void Retire(const std::string& run);

  const std::set<std::string>& published() const { return published_; }
  void NotePublished(const std::string& id, const std::string& run);

  // Does nothing if nothing has changed. What cannot be written stays for the next call.
  void Save();

 private:
  struct Record {
    std::string name_for_ids;
    uint64_t jobs = 1;
    std::set<uint64_t> marks;
    double pause = kUnknown;
    bool is_live = false;
    bool has_alerted = false;
  };

  void Load(const std::string& bytes);

  std::optional<std::filesystem::path> path_;
  std::map<std::string, Record> runs_;
  std::set<std::string> published_;
  bool has_changed_ = false;
};

}  // namespace trainrules
