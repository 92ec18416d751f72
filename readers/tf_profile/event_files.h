#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "readers/reader.h"
#include "readers/tf_profile/capture.h"

// Readers of the three files that can hold a capture's events. Each fills `capture`, which must
// outlive it, and gives no samples itself.
namespace trainrules::tf_profile {

bool StartsLikeXSpace(std::string_view head);
std::unique_ptr<Reader> ReadXSpace(const std::filesystem::path& path, const Storage& storage,
                                   Capture& capture);
std::unique_ptr<Reader> ReadJsonTrace(const std::filesystem::path& path, const Storage& storage,
                                      Capture& capture);
bool StartsLikeBinaryTrace(std::string_view head);
std::unique_ptr<Reader> ReadBinaryTrace(const std::filesystem::path& path, const Storage& storage,
                                        Capture& capture);

// Nanoseconds from a start in those and an offset and a length in picoseconds. Nothing if they are
// impossible.
inline std::optional<Period> PeriodOf(Nanos base, int64_t offset_ps, int64_t length_ps) {
  constexpr int64_t kMost = kLatestNanos / 2;
  if (base <= -kMost || base >= kMost || offset_ps <= -kMost || offset_ps >= kMost ||
      length_ps < 0 || length_ps >= kMost) {
    return std::nullopt;
  }
  return Period{base + (offset_ps + 500) / 1000, base + (offset_ps + length_ps + 500) / 1000};
}

}  // namespace trainrules::tf_profile
