#pragma once

#include <filesystem>
#include <memory>

#include "cli/config/yaml.h"
#include "collectors/source.h"

namespace trainrules {

// Null for an item of `sources` that is no collector. Paths are taken from `folder`. Throws
// LanguageError.
std::shared_ptr<const CollectorSource> ReadCollector(const Yaml& item,
                                                     const std::filesystem::path& folder);

}  // namespace trainrules
