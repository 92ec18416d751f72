#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "bench/timing.h"

namespace trainrules::bench {

// Times one of bench/peers/time_peer.py, without its imports. Throws unless it finds `expected`.
Timing TimePeer(const std::string& peer, const std::filesystem::path& folder,
                std::optional<double> expected);

}  // namespace trainrules::bench
