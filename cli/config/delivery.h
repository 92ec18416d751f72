#pragma once

#include <filesystem>

#include "cli/config/config.h"

namespace trainrules {

// Text, or {file: PATH}; and a mapping of those. They throw LanguageError.
Setting ReadSetting(const Yaml& yaml);
std::vector<std::pair<std::string, Setting>> ReadHeaders(const Yaml& yaml);

// Reads `job`, `outputs` and `actions`, but no variable or secret file. `config` must have its
// rules. Throws LanguageError.
DeliveryConfig ReadDelivery(const Yaml& yaml, const Config& config,
                            const std::filesystem::path& folder);

// What a Dispatcher takes. A job without a name is called after this host and its first source.
DeliveryConfig DeliveryFor(const Config& config);

}  // namespace trainrules
