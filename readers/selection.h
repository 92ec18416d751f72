#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "model/report.h"
#include "readers/source_spec.h"

namespace trainrules {

struct SelectedFile {
  std::filesystem::path path;
  uint64_t size = 0;
  bool named = false;  // By the source's path, or by its `include`.
};

struct Selection {
  std::vector<SelectedFile> files;   // In natural order.
  std::vector<std::string> folders;  // Those that were searched.
  std::vector<SkippedFile> skipped;
  std::vector<std::string> failures;
  std::vector<std::string> unused_includes;
};

// The files of a source that are worth opening, going by their paths alone.
Selection SelectFiles(const SourceSpec& source);

// Spots a data set among the files that were opened: a folder of many that differ only in their
// numbers, none of which is a log. The rest of those need not be opened.
class DataSetSieve {
 public:
  // Empty if the file should be opened.
  std::string WhySkip(const std::filesystem::path& path) const;
  void Record(const std::filesystem::path& path, bool was_read);

 private:
  struct Family {
    size_t passed_over = 0;
    bool any_read = false;
  };

  std::map<std::string, Family> families_;
};

}  // namespace trainrules
