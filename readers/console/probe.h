#pragma once

#include "readers/format.h"

namespace trainrules::console {

// By its name. It holds for a named file too, since `rules run *` names every file.
bool IsCodeOrProse(const Candidate& file);
bool IsNamedLikeLog(const Candidate& file);

// Whether the file is text that a program may have printed: not binary, code or prose and, unless
// the user named it, not data by its name.
bool MayBeOutput(Candidate& file);

enum class Finding : uint8_t { kMetrics, kNone, kNoneSoFar };

// Searches for lines of metrics, which may come after much else. It goes through all of a named
// file, 64 MiB of one named like a log, 256 KiB of any other, and the head of a pipe.
// Throws ReadError if the source's pattern is of no use.
Finding SearchForMetrics(Candidate& file);

}  // namespace trainrules::console
