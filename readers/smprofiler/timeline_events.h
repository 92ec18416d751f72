#pragma once

#include <memory>
#include <string>

#include "readers/profiles/chrome_trace.h"

namespace trainrules::smprofiler {

// The process that wrote a timeline.
struct Node {
  std::string name;
  std::string host;
  // The training processes on the host if this one speaks for them, or else 0.
  size_t speaks_for = 1;
};

// The meaning of the events in the timelines of smdebug and Horovod.
std::unique_ptr<profiles::TraceHandler> MakeTimelineHandler(std::string path, Node node,
                                                            SeriesTable& series);

}  // namespace trainrules::smprofiler
