#pragma once

#include <span>

#include "cli/config/config.h"

namespace trainrules {

// Adds a config's `waivers`, and a warning of each that has expired. Call it once the rules are
// known. Throws LanguageError.
void ReadWaivers(const Yaml& yaml, Config& config);

// Gives each alert the first waiver that fits it and holds today.
void ApplyWaivers(std::span<const Waiver> waivers, std::span<Alert> alerts);

// So that a reviewer sees why a gate has turned red.
void NoteExpiredWaivers(std::span<const Waiver> waivers, Report& report);

}  // namespace trainrules
