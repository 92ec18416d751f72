#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "collectors/source.h"

namespace trainrules {

struct ProcessState {
  pid_t pid = 0;
  pid_t parent = 0;
  uint64_t start_ticks = 0;  // With the pid, it tells one process from a later one.
  double cpu_seconds = 0;
  bool is_zombie = false;
};

// A process and all that descend from it, whatever their group or session. One that has been seen
// stays a member when its parent ends.
class ProcessTree {
 public:
  // Processes in `pruned` are left out with all below them.
  ProcessTree(std::filesystem::path proc, pid_t root, std::set<pid_t> pruned = {});

  // Those that run now. It reads only the members and the processes that are new.
  std::vector<ProcessState> Scan();

 private:
  std::filesystem::path proc_;
  pid_t root_;
  bool has_scanned_ = false;
  std::map<pid_t, uint64_t> members_;  // With their start.
  std::set<pid_t> strangers_;
};

// The job that a source names, by a pid or by a file that may appear or change.
class JobProcesses {
 public:
  explicit JobProcesses(const CollectorSource& source);

  bool is_named() const { return source_.pid != 0 || !source_.pid_file.empty(); }
  // Empty while it does not run.
  std::vector<ProcessState> Scan();
  // As of the last scan. 0 for none.
  pid_t root() const { return root_; }

 private:
  CollectorSource source_;
  pid_t root_ = 0;
  ProcessTree tree_;
};

}  // namespace trainrules
