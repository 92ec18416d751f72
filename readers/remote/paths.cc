#include "readers/remote/paths.h"

namespace trainrules {

namespace fs = std::filesystem;

std::string_view SchemeOf(const fs::path& path) {
  const std::string_view text = path.native();
  for (const std::string_view scheme : {kS3Scheme, kPrometheusScheme}) {
    if (text.starts_with(scheme) && text.substr(scheme.size()).starts_with(":/")) return scheme;
  }
  return "";
}

fs::path NormalForm(const fs::path& path) {
  std::string normal = path.lexically_normal();
  if (IsRemote(path) && IsRemote(normal)) normal.insert(normal.find('/'), "/");
  return normal;
}

fs::path ResolvePath(const fs::path& folder, const std::string& text) {
  // In a key, "a//b" is not "a/b".
  return IsRemote(text) ? fs::path(text) : NormalForm(folder / text);
}

}  // namespace trainrules
