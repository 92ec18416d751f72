#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "readers/reader.h"
#include "readers/tf_profile/summaries.h"

namespace trainrules::tf_profile {

// The files of one host's capture. They tell of the same events, and so make one profile.
struct CaptureFiles {
  enum class Events : uint8_t { kNone, kXSpace, kJson, kBinary };

  std::filesystem::path path;  // Of the events, or else of the first summary.
  Events events = Events::kNone;
  bool needs_gunzip = false;
  std::vector<std::pair<Summaries::File, std::filesystem::path>> summaries;
  std::string host;  // As their names have it.
};

std::unique_ptr<Reader> ReadCapture(CaptureFiles files, const ReadContext& context,
                                    const Origin& origin);

}  // namespace trainrules::tf_profile
