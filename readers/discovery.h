#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "model/report.h"
#include "readers/format.h"

namespace trainrules {

struct FilePlan {
  std::filesystem::path path;
  std::string relative_path;  // To the path that the user named.
  ReaderFactory open;
  Origin origin;
  std::string format;
  std::optional<int64_t> resumable_step;
  std::string source;  // With the format, it tells the file's stream.
  int64_t order = 0;
  bool is_checkpoint = false;
  bool changes_in_place = false;  // A database, whose bytes are not only added to.
  // The size of a log so short that more of it could change how it is read; else 0.
  uint64_t short_size = 0;
};

// Files that are read one after another. Most streams are a single file.
using StreamPlan = std::vector<FilePlan>;

struct RunPlan {
  std::string name;
  std::vector<StreamPlan> streams;
  std::filesystem::path folder;  // Absolute. Empty where the config names the run.
};

struct Discovery {
  std::vector<RunPlan> runs;
  std::vector<Source> sources;
  std::vector<SkippedFile> skipped;
  std::vector<Problem> notes;
  // Named paths with nothing to read, and folders that could not be listed, each with the cause.
  std::vector<std::string> failures;
  uint64_t bytes = 0;

  // The folders and files in which a change can change this result.
  std::vector<std::string> folders;
  std::vector<std::string> undecided;
  std::vector<std::filesystem::path> end_markers;
};

// Says whether a folder's name is that of a worker or mode, and so a part of its parent's run.
// If it is, sets that in the origin.
using FolderNamer = std::function<bool(const std::string& name, Origin& origin)>;

// What to do with files that were not named and may be no part of a run.
enum class Doubtful : bool { kSkip, kKeep };

// Finds the readable files under the sources and groups them into runs, in a fixed order.
Discovery Discover(const std::vector<SourceSpec>& sources, const FolderNamer& name_folder,
                   Doubtful doubtful = Doubtful::kSkip);

}  // namespace trainrules
