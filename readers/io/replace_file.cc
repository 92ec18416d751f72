#include "readers/io/replace_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace trainrules {

void ReplaceFile(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  const std::string temporary = path.native() + ".tmp";
  const int file = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  bool is_written = file >= 0;
  while (is_written && !bytes.empty()) {
    const ssize_t count = ::write(file, bytes.data(), bytes.size());
    is_written = count > 0 || errno == EINTR;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  const int error = errno;
  if (file >= 0) ::close(file);
  if (!is_written) {
    ::unlink(temporary.c_str());
    throw std::system_error(error, std::generic_category());
  }
  std::filesystem::rename(temporary, path);
}

}  // namespace trainrules
