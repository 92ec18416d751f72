#include "readers/walk.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <deque>
#include <set>
#include <system_error>

#include "model/text.h"
#include "readers/io/byte_stream.h"
#include "readers/remote/remote_files.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

bool NeverHoldsLogs(const std::string& folder) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"node_modules", "site-packages", "__pycache__", "lost+found"});
  return folder.starts_with('.') || std::ranges::find(kNames, folder) != kNames.end();
}

class Walker {
 public:
  explicit Walker(const Prune& prune) : prune_(prune) {}

  Walk Run(const fs::path& root) {
    if (IsPipe(root)) return {.files = {{root}}};
    if (RemoteFiles* remote = RemoteFilesOf(root)) {
      VisitRemote(*remote, root, /*named=*/true);
    } else {
      Visit(root, /*named=*/true);
    }
    // Links come last, so that a run is known by its own name and not as "latest".
    for (; !links_.empty(); links_.pop_front()) Visit(links_.front(), /*named=*/false);
    std::ranges::sort(walk_.files, [](const WalkedFile& left, const WalkedFile& right) {
      return NaturalLess(left.path.native(), right.path.native());
    });
    return std::move(walk_);
  }

 private:
  void Visit(const fs::path& path, bool named) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) {
      const std::string cause = std::generic_category().message(errno);
      if (named || errno == EACCES) {
        walk_.failures.push_back(path.string() + ": " + cause);
      } else {
        Skip(path, cause);
      }
    } else if (!seen_.emplace(status.st_dev, status.st_ino).second) {
      Skip(path, "already found under another name");
    } else if (S_ISREG(status.st_mode)) {
      walk_.files.push_back({path, static_cast<uint64_t>(status.st_size)});
    } else if (!S_ISDIR(status.st_mode)) {
      Skip(path, "not a regular file");
    } else if (named || MayEnter(path)) {
      List(path);
    }
  }

  void VisitRemote(RemoteFiles& remote, const fs::path& path, bool named) {
    const std::optional<RemoteEntry> entry = remote.Find(path);
    if (!entry) return;
    if (!entry->is_folder) {
      walk_.files.push_back({path, entry->size});
    } else if (named || MayEnter(path)) {
      walk_.folders.push_back(path);
      for (const std::string& name : remote.NamesIn(path)) {
        VisitRemote(remote, path / name, /*named=*/false);
      }
    }
  }

  bool MayEnter(const fs::path& folder) {
    if (!NeverHoldsLogs(folder.filename())) return !prune_ || !prune_(folder);
    Skip(folder, "a hidden or tool folder; name it to read it");
    return false;
  }

  void List(const fs::path& folder) {
    walk_.folders.push_back(folder);
    std::vector<fs::directory_entry> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      entries.push_back(*entry);
    }
    if (error) walk_.failures.push_back(folder.string() + ": cannot list: " + error.message());
    std::sort(entries.begin(), entries.end());
    for (const fs::directory_entry& entry : entries) {
      if (entry.is_symlink(error)) {
        links_.push_back(entry.path());
      } else {
        Visit(entry.path(), /*named=*/false);
      }
    }
  }

  void Skip(const fs::path& path, std::string reason) {
    walk_.skipped.push_back({path.string(), std::move(reason)});
  }

  const Prune& prune_;
  Walk walk_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::deque<fs::path> links_;
};

}  // namespace

Walk WalkPath(const fs::path& root, const Prune& prune) { return Walker(prune).Run(root); }

}  // namespace trainrules
