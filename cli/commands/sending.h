#pragma once

#include <span>

#include "cli/command.h"

// What the commands that do not follow a job do with a config's outputs.
namespace trainrules {

// Tells stderr what could not be delivered. It runs no action.
void DeliverAlerts(const Config& config, std::span<const Alert> alerts, Console& console);

// Tells stderr of each output and action that lacks a variable or a file.
void WarnOfUnusableSettings(const Config& config, Console& console);

// Tries each output once, and returns whether all took the message.
bool SendTests(const Config& config, Console& console);

}  // namespace trainrules
