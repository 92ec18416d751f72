#include "cli/commands/new_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "cli/arguments.h"

namespace trainrules {

void RefuseExistingFile(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
    FailUsage("'" + path + "' exists already", "remove it, or choose another name with --output");
  }
}

void WriteNewFile(const std::string& path, const std::string& text) {
  RefuseExistingFile(path);
  std::ofstream file(path, std::ios::binary);
  if (!(file << text).flush()) {
    FailUsage("cannot write '" + path + "': " + std::generic_category().message(errno));
  }
}

}  // namespace trainrules
