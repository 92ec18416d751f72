#include "readers/remote/local_copy.h"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>

#include "readers/follow/file_stamp.h"
#include "readers/io/files.h"
#include "readers/io/storage.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNoRoom =
    "cannot write a temporary copy of it; set TMPDIR to a place with room";

void Download(const std::string& remote, const std::string& local) {
  constexpr uint64_t kBlock = 8 << 20;
  const auto file = LocalStorage().Open(remote);
  std::ofstream out(local, std::ios::binary);
  for (uint64_t at = 0; at < file->size() && out; at += kBlock) out << file->ReadString(at, kBlock);
  if (!out.flush()) throw ReadError(kNoRoom);
}

}  // namespace

LocalCopy::LocalCopy() {
  std::error_code error;
  folder_ = fs::temp_directory_path(error) / "trainrules-XXXXXX";
  if (error || ::mkdtemp(folder_.data()) == nullptr) throw ReadError(kNoRoom);
}

LocalCopy::~LocalCopy() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::shared_ptr<const LocalCopy> LocalCopy::Of(const fs::path& remote,
                                               const std::vector<std::string>& companions) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<const LocalCopy>> copies;
  std::vector<std::string> endings = {""};
  for (const std::string& ending : companions) {
    if (IsFile(remote.native() + ending)) endings.push_back(ending);
  }
  std::string version = remote;
  for (const std::string& ending : endings) {
    version += fmt::format(" {}", FileStamp::Of(remote.native() + ending).inode);
  }

  const std::lock_guard lock(mutex);
  std::erase_if(copies, [](const auto& entry) { return entry.second.expired(); });
  if (auto known = copies[version].lock()) return known;
  auto copy = std::make_shared<const LocalCopy>();
  for (const std::string& ending : endings)
    Download(remote.native() + ending, copy->path() + ending);
  copies[version] = copy;
  return copy;
}

}  // namespace trainrules
