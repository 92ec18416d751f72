#pragma once

#include <vector>

#include "outputs/descriptor.h"

namespace trainrules::exec {

// The way from the job's stdout or stderr to ours: a pseudo-terminal if ours is a terminal, so that
// the job keeps its colours and progress bars, and otherwise a pipe.
struct Channel {
  Descriptor job_end;
  Descriptor our_end;        // Does not block.
  std::vector<int> streams;  // Both, if they lead to one place, which keeps their order.

  // Gives a pseudo-terminal the size of the real one. Returns whether it is one.
  bool CopyWindowSize() const;
};

// Throws std::system_error.
std::vector<Channel> OpenChannels();

}  // namespace trainrules::exec
