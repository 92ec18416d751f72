#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "model/report.h"

namespace trainrules {

struct WalkedFile {
  std::filesystem::path path;
  uint64_t size = 0;
};

struct Walk {
  std::vector<WalkedFile> files;  // Regular files in natural order, or the pipe that was named.
  std::vector<SkippedFile> skipped;
  std::vector<std::string> failures;
};

// Says whether to leave a folder out. The caller then lists it as skipped, if it wants to.
using Prune = std::function<bool(const std::filesystem::path& folder)>;

// Lists `root` or all below it. Links are followed, and each file and folder is visited once.
Walk WalkPath(const std::filesystem::path& root, const Prune& prune = {});

}  // namespace trainrules
