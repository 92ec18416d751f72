#pragma once

#include <string>
#include <vector>

namespace trainrules::bench {

struct Timing {
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_megabytes = 0;
  int exit_code = 0;
};

// Runs a program, found on the PATH, with its standard output going to `output`.
Timing TimeCommand(std::vector<std::string> words, const std::string& output);

}  // namespace trainrules::bench
