#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "readers/io/storage.h"

namespace trainrules {

struct RemoteEntry {
  bool is_folder = false;
  uint64_t size = 0;
  uint64_t version = 0;  // Differs once a file is replaced, or a name comes or goes below a folder.
  double modified = 0;   // Unix seconds.
};

// What is on servers of one kind, seen as files and folders. Like the local file system, there is
// one for the whole process. Safe to use from several threads. Any call may throw RemoteError.
class RemoteFiles {
 public:
  struct Attachment {
    std::string failure;  // Why not all of it can be read, without the path.
    std::vector<SkippedFile> skipped;
  };

  virtual ~RemoteFiles() = default;

  // Takes stock of a path that the user named, so that questions about it need no request.
  virtual Attachment Attach(const std::filesystem::path& root) = 0;
  // The next Attach takes stock again.
  virtual void MarkStale(const std::filesystem::path& /*root*/) {}
  virtual std::optional<RemoteEntry> Find(const std::filesystem::path& path) = 0;
  // Asks the server whether the file has come since stock was taken.
  virtual bool HasAppeared(const std::filesystem::path& /*path*/) { return false; }
  // Sorted.
  virtual std::vector<std::string> NamesIn(const std::filesystem::path& folder) = 0;
  // Throws ReadError.
  virtual std::unique_ptr<ByteSource> Open(const std::filesystem::path& path) = 0;

  // Keeps these roots, and no others, up to date. It does not wait.
  virtual void Follow(const std::vector<std::filesystem::path>& roots) = 0;
  // Returns once all that is followed is as new as this call.
  virtual void LookAgain() = 0;
  // "PATH: cause" for a followed root that was refused from the start; else empty.
  virtual std::string Refusal() = 0;
};

// Null for a local path.
RemoteFiles* RemoteFilesOf(const std::filesystem::path& path);

// For a watcher, on every kind of server. Local roots are passed over.
void FollowRemoteRoots(const std::vector<std::string>& roots);
void LookAgainAtRemoteRoots();
// Throws RemoteError for a wrong bucket, region, key or query.
void CheckRemoteRoots();

}  // namespace trainrules
