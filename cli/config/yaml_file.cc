#include "cli/config/yaml_file.h"

#include "outputs/terminal.h"
#include "readers/io/storage.h"

namespace trainrules {

bool IsYamlPath(std::string_view path) {
  const std::string lower = Lowercase(path);
  return lower.ends_with(".yaml") || lower.ends_with(".yml");
}

std::string ReadYamlFile(const std::filesystem::path& path) {
  constexpr uint64_t kLargest = 1 << 20;
  try {
    const auto file = LocalStorage().Open(path);
    if (file->size() > kLargest) throw ReadError("a config is at most 1 MiB");
    return file->ReadString(0, file->size());
  } catch (const ReadError& error) {
    throw UsageError(Printable(path.string()) + ": error: " + error.what());
  }
}

void CheckVersion(const Yaml& file) {
  if (const Yaml* version = file.Find("version"); version != nullptr && version->Text() != "1") {
    version->Fail("this release reads configs of version 1, not " + version->Text());
  }
}

}  // namespace trainrules
