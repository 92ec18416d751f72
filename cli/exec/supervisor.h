#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "cli/exec/job.h"
#include "cli/exec/link.h"

namespace trainrules::exec {

struct Supervision {
  std::vector<std::string> words;
  Variables variables;
  std::filesystem::path output_log;
  double grace_seconds = 0;
  // Runs in a process of its own, and again if that dies. Returns its exit status.
  std::function<int(pid_t job, Link& supervisor)> watch;
};

struct Outcome {
  int exit_status = 0;
  bool was_interrupted = false;  // SIGINT ended the job, which a calling shell wants to see.
};

// Runs the job to its end, beside a relay for its output and a watcher. It parses nothing and
// allocates little, so that what can go wrong goes wrong in a process that the job does not need.
// Call it while there is only one thread. It leaves the signals that it passes on blocked.
Outcome Supervise(const Supervision& supervision, std::ostream& err);

}  // namespace trainrules::exec
