#include "outputs/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace trainrules {

void FailWithErrno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor Descriptor::Open(const std::filesystem::path& path, int flags) {
  // This would otherwise make a local folder named "s3:".
  if (path.native().find("s3://") != std::string::npos) {
    throw std::system_error(EROFS, std::generic_category(),
                            "s3:// is only read; give a local path");
  }
  if ((flags & O_CREAT) != 0 && path.has_parent_path()) {
    std::error_code error;
    std::filesystem::create_directories(path.parent_path(), error);
    if (error) throw std::system_error(error, "cannot create the folder");
  }
  const int number = ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666);
  if (number < 0) FailWithErrno("cannot open the file");
  return Descriptor(number);
}

void Descriptor::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(number_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailWithErrno("cannot write");
    bytes.remove_prefix(count);
  }
}

void Descriptor::Sync() const {
  if (::fdatasync(number_) != 0 && errno != EINVAL) FailWithErrno("cannot write");
}

std::string Descriptor::ReadSmall() const {
  std::string text;
  std::array<char, 4096> block{};
  while (text.size() <= 64 << 10) {
    const ssize_t count = ::read(number_, block.data(), block.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailWithErrno("cannot read the file");
    if (count == 0) return text;
    text.append(block.data(), count);
  }
  throw std::system_error(EFBIG, std::generic_category(), "the limit is 64 KiB");
}

}  // namespace trainrules
