#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace trainrules::bench {

struct Timing {
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_megabytes = 0;
  int exit_code = 0;
};

// Runs a program, found on the PATH, with its standard output going to `output` if that is set.
Timing TimeCommand(std::vector<std::string> words, const std::string& output);
// The one of the median time, with the highest peak of them all.
Timing Median(std::vector<Timing> timings);

// Of a process that is running. `key` names a line of /proc/PID/status, such as "VmRSS:".
double Megabytes(pid_t pid, const std::string& key);
double CpuSeconds(pid_t pid);

// Prints whether a target is met, and returns that.
bool Target(const std::string& target, bool met);

}  // namespace trainrules::bench
