#pragma once

#include <string>
#include <string_view>

#include "readers/discovery.h"
#include "readers/follow/file_stamp.h"

// A checkpoint's summary as a protocol buffer. Fields may be added, but never renumbered.
namespace trainrules::summary {

struct Head {
  std::string run;
  FilePlan file;
  FileStamp stamp;
};

std::string Encode(const Head& head, const Batch& batch);

// These return nothing, or false, for bytes that are damaged or of a later version.
std::optional<Head> DecodeHead(std::string_view bytes);
// With `must_serve`, also if a series now needs more than was kept.
bool DecodeBatch(std::string_view bytes, const FilePlan& file, bool must_serve, SeriesTable& series,
                 Batch& batch);

}  // namespace trainrules::summary
