#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace trainrules {

// A file or folder that the user named, and how to read it.
struct SourceSpec {
  std::filesystem::path path;
  std::string run;      // If set, everything below is this one run.
  std::string worker;   // If set, the worker of samples that do not record one.
  std::string step;     // If set, the column or key that holds the step.
  std::string pattern;  // If set, a regular expression whose named groups read console lines.
  // Globs on paths below `path`. What `include` matches counts as named, and `exclude` wins.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
};

}  // namespace trainrules
