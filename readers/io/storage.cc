#include "readers/io/storage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "readers/remote/remote_files.h"

namespace trainrules {
namespace {

std::string LastError() { return std::generic_category().message(errno); }

class LocalFile : public ByteSource {
 public:
  // O_NONBLOCK keeps a FIFO from blocking the open; regular files ignore it.
  explicit LocalFile(const std::filesystem::path& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) throw ReadError("cannot open: " + LastError());
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
      ::close(descriptor_);
      throw ReadError("not a regular file");
    }
    size_ = static_cast<uint64_t>(status.st_size);
  }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { ::close(descriptor_); }

  uint64_t size() const override { return size_; }
  bool complete() const override { return true; }

  void ReadAt(uint64_t offset, std::span<char> into) const override {
    while (!into.empty()) {
      const ssize_t got =
          ::pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) throw ReadError("cannot read: " + LastError());
      if (got == 0) throw ReadError("the file became shorter while it was read");
      offset += static_cast<uint64_t>(got);
      into = into.subspan(static_cast<size_t>(got));
    }
  }

 private:
  int descriptor_;
  uint64_t size_ = 0;
};

}  // namespace

std::string ByteSource::ReadString(uint64_t offset, uint64_t length) const {
  std::string bytes(offset < size() ? std::min(length, size() - offset) : 0, '\0');
  if (!bytes.empty()) ReadAt(offset, bytes);
  return bytes;
}

std::unique_ptr<ByteSource> LocalStorage::Open(const std::filesystem::path& path) const {
  if (RemoteFiles* remote = RemoteFilesOf(path)) return remote->Open(path);
  return std::make_unique<LocalFile>(path);
}

}  // namespace trainrules
