#include "readers/path_glob.h"

#include <algorithm>

#include "model/text.h"
#include "readers/format.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

std::string_view LastPart(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

PathGlob::PathGlob(std::string text, const fs::path& source_folder) : text_(std::move(text)) {
  std::string glob = text_;
  while (glob.ends_with('/')) glob.pop_back();
  if (glob.find('/') == std::string::npos) {
    name_ = glob;
    return;
  }
  paths_.push_back(fs::path(glob).lexically_normal().relative_path());
  const std::string root = NormalPath(source_folder) / "";
  if (const std::string typed = NormalPath(glob); typed.starts_with(root)) {
    paths_.push_back(typed.substr(root.size()));
  }
  // "**/" stands for no folder too.
  constexpr std::string_view kAnyFolders = "**/";
  for (size_t i = 0, count = paths_.size(); i < count; ++i) {
    std::string shorter = paths_[i];
    for (size_t at = shorter.find(kAnyFolders); at != std::string::npos;
         at = shorter.find(kAnyFolders)) {
      paths_.push_back(shorter.erase(at, kAnyFolders.size()));
    }
  }
}

bool PathGlob::Matches(std::string_view path) const {
  if (paths_.empty()) return GlobMatches(name_, LastPart(path));
  return std::ranges::any_of(paths_, [&](const auto& glob) { return GlobMatches(glob, path); });
}

bool PathGlob::LeadsInto(std::string_view folder) const {
  return std::ranges::any_of(fs::path(text_), [&](const fs::path& part) {
    return !part.native().starts_with('*') && GlobMatches(part.native(), LastPart(folder));
  });
}

}  // namespace trainrules
