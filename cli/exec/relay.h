#pragma once

#include <filesystem>
#include <vector>

#include "cli/exec/channel.h"
#include "cli/exec/link.h"

namespace trainrules::exec {

// Copies the job's output to ours and to `log`, until nothing can write to it any more. It is a
// process of its own, so that neither the watcher's death nor the supervisor's breaks the job's
// stdout.
void Relay(std::vector<Channel>& channels, const std::filesystem::path& log, Link& supervisor);

}  // namespace trainrules::exec
