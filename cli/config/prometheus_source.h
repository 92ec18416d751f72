#pragma once

#include <filesystem>

#include "cli/config/yaml.h"
#include "readers/source_spec.h"

namespace trainrules {

// An item of `sources` whose key is `prometheus`. It reads no variable and sends nothing. Throws
// LanguageError.
SourceSpec ReadPrometheusSource(const Yaml& item, const std::filesystem::path& folder);
bool IsPrometheusSource(const SourceSpec& source);

}  // namespace trainrules
