#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace trainrules {

// One pattern of `include` or `exclude`. Without a slash it is a name at any depth; with one, a
// path from the source's folder, or from the working folder as a shell completes it.
class PathGlob {
 public:
  PathGlob(std::string text, const std::filesystem::path& source_folder);

  const std::string& text() const { return text_; }
  // Each takes a path relative to the source's folder.
  bool Matches(std::string_view path) const;
  // Whether the pattern spells out this folder's name, to reach it or something inside.
  bool LeadsInto(std::string_view folder) const;

 private:
  std::string text_;
  std::string name_;
  std::vector<std::string> paths_;
};

}  // namespace trainrules
