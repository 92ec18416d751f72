#include "cli/unread_runs.h"

#include <set>

namespace trainrules {

std::vector<std::string> UnreadRuns(const Discovery& found) {
  namespace fs = std::filesystem;
  std::set<fs::path> folders;
  std::set<std::pair<fs::path, fs::path>> logs;  // The folder above a run's, and a file's name.
  for (const RunPlan& run : found.runs) {
    folders.insert(run.folder);
    for (const StreamPlan& stream : run.streams) {
      if (stream.front().is_checkpoint) continue;
      logs.emplace(run.folder.parent_path(), stream.front().path.filename());
    }
  }
  std::vector<std::string> reasons;
  for (const SkippedFile& file : found.skipped) {
    if (file.reason != "empty" && file.reason != "not a known format") continue;
    const fs::path path = NormalPath(file.path);
    if (folders.contains(path.parent_path()) ||
        !logs.contains({path.parent_path().parent_path(), path.filename()})) {
      continue;
    }
    reasons.push_back(file.path + " is named like the other runs' logs, but is " + file.reason +
                      "; --exclude leaves it out");
  }
  return reasons;
}

}  // namespace trainrules
