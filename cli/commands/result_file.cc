#include "cli/commands/result_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "outputs/descriptor.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void FailToWrite(const fs::path& path, const std::system_error& error) {
  throw std::runtime_error("cannot write " + path.string() + ": " + error.code().message());
}

}  // namespace

void WriteResultFile(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  // A link, a pipe or /dev/stdout must stay what it is.
  const bool in_place = fs::exists(status) && !fs::is_regular_file(status);
  const fs::path written =
      in_place ? path : fs::path(path.native() + "." + std::to_string(::getpid()) + ".partial");
  try {
    Descriptor::Open(written, O_WRONLY | O_CREAT | O_TRUNC).Write(bytes);
    if (!in_place) fs::rename(written, path);
  } catch (const std::system_error& error) {
    if (!in_place) fs::remove(written, ignored);
    FailToWrite(path, error);
  }
}

void AppendToResultFile(const fs::path& path, std::string_view bytes) {
  try {
    Descriptor::Open(path, O_WRONLY | O_CREAT | O_APPEND).Write(bytes);
  } catch (const std::system_error& error) {
    FailToWrite(path, error);
  }
}

}  // namespace trainrules
