#include "readers/io/files.h"

#include <algorithm>

#include "readers/remote/remote_files.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

fs::file_status StatusOf(const fs::path& path) {
  if (RemoteFiles* remote = RemoteFilesOf(path)) {
    const std::optional<RemoteEntry> entry = remote->Find(path);
    if (!entry) return fs::file_status(fs::file_type::not_found);
    return fs::file_status(entry->is_folder ? fs::file_type::directory : fs::file_type::regular);
  }
  std::error_code ignored;
  return fs::status(path, ignored);
}

}  // namespace

bool Exists(const fs::path& path) { return fs::exists(StatusOf(path)); }
bool IsFile(const fs::path& path) { return fs::is_regular_file(StatusOf(path)); }
bool IsFolder(const fs::path& path) { return fs::is_directory(StatusOf(path)); }

std::vector<fs::path> EntriesOf(const fs::path& folder) {
  std::vector<fs::path> entries;
  if (RemoteFiles* remote = RemoteFilesOf(folder)) {
    for (const std::string& name : remote->NamesIn(folder)) entries.push_back(folder / name);
    return entries;
  }
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end;
       !error && entry != end; entry.increment(error)) {
    entries.push_back(folder / entry->path().filename());
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace trainrules
