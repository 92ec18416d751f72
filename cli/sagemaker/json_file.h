#pragma once

#include <string>

#include "cli/config/yaml.h"

namespace trainrules::sagemaker {

// Reads a JSON object, in UTF-8 or UTF-16, into values that know their place. The path "-" is
// standard input. Throws UsageError or LanguageError.
Yaml ReadJsonFile(const std::string& path, Origins& origins);

}  // namespace trainrules::sagemaker
