#pragma once

#include <string>
#include <string_view>

#include "readers/tfprof/capture.h"

// The trace of one Session.run.
namespace trainrules::tfprof {

bool StartsLikeRunMetadata(std::string_view head);
bool StartsLikeRunMetadataText(std::string_view head);

// The fields that are read, from protobuf's text form to the binary one. Throws ReadError.
std::string RunMetadataFromText(std::string_view text);

// `graph_def` may be empty. Throws ReadError or protozero's exceptions.
Capture ParseRunMetadata(std::string_view bytes, std::string_view graph_def, int64_t step);

// The number that "run_meta_35" or "step035" ends in, or kNoStep.
int64_t StepInName(std::string_view name);

}  // namespace trainrules::tfprof
