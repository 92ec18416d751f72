#pragma once

#include <string>

#include "model/watch_status.h"
#include "outputs/delivery/counts.h"

namespace trainrules {

// In Prometheus's text format. Metrics and labels may be added, but never removed or changed.
std::string MetricsText(const WatchStatus& status, const DeliveryCounts& delivery);

}  // namespace trainrules
