#include "readers/follow/file_stamp.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>

#include "readers/remote/remote_files.h"

namespace trainrules {

FileStamp FileStamp::Of(const std::string& path) {
  if (RemoteFiles* remote = RemoteFilesOf(path)) {
    const std::optional<RemoteEntry> entry = remote->Find(path);
    if (!entry) return {};
    return {true, entry->size, entry->version, static_cast<int64_t>(entry->modified * 1e9)};
  }
  struct statx status {};
  if (::statx(AT_FDCWD, path.c_str(), AT_STATX_FORCE_SYNC, STATX_SIZE | STATX_INO | STATX_MTIME,
              &status) != 0) {
    return {};
  }
  return {true, status.stx_size, status.stx_ino,
          status.stx_mtime.tv_sec * 1'000'000'000 + status.stx_mtime.tv_nsec};
}

double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double UnixSeconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace trainrules
