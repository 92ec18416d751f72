#pragma once

#include <string>

#include "readers/reader.h"
#include "readers/tfprof/capture.h"

namespace trainrules::tfprof {

// Hands a capture over as a profile, and as the series that tfprof's advisers need. An empty
// `worker` stands for the capture's job. Throws ReadError past a limit.
void Report(const Capture& capture, const std::string& path, const std::string& worker,
            SeriesTable& series, Batch& batch);

}  // namespace trainrules::tfprof
