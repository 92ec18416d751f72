#pragma once

#include <filesystem>
#include <string>

#include "cli/config/yaml.h"

namespace trainrules {

// What configs, packs and test files have in common.

bool IsYamlPath(std::string_view path);
// Throws UsageError.
std::string ReadYamlFile(const std::filesystem::path& path);
// Throws LanguageError for a version that this release does not read.
void CheckVersion(const Yaml& file);

}  // namespace trainrules
