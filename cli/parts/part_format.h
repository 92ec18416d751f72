#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/judging.h"

// What `rules run --part` prints. It passes between processes of one release, and is not for
// keeping: only the release that wrote it reads more of it than that release's name.
namespace trainrules {

struct PartRun {
  uint32_t files = 0;  // A checksum of the paths that were read.
  JudgedRun judged;
};

struct Part {
  std::string release;
  uint32_t settings = 0;  // A checksum of all that decides how a run is judged.
  std::vector<PartRun> runs;
};

std::string EncodePart(const Part& part);
// Empty if the bytes are damaged, or no part. Of another release's part, only `release` is set.
std::optional<Part> DecodePart(std::string_view bytes, std::string_view release);

}  // namespace trainrules
