#pragma once

#include <filesystem>

#include "cli/config/config.h"

namespace trainrules {

// Reads `job`, `outputs` and `actions`, but no variable or secret file. `config` must have its
// rules. Throws LanguageError.
DeliveryConfig ReadDelivery(const Yaml& yaml, const Config& config,
                            const std::filesystem::path& folder);

// What a Dispatcher takes. A job without a name is called after this host and its first source.
DeliveryConfig DeliveryFor(const Config& config);

}  // namespace trainrules
