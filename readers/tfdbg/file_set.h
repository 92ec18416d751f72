#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/io/storage.h"

namespace trainrules::tfdbg {

enum class Part : uint8_t { kMetadata, kSourceFiles, kStackFrames, kGraphs, kExecution, kTraces };

// The six files that one process writes: tfdbg_events.SECONDS.HOST.PART.
struct FileSet {
  std::filesystem::path folder;
  int64_t seconds = 0;
  std::string host;
  std::string stem;  // The name without its part.

  std::filesystem::path PathOf(Part part) const;

  friend bool operator==(const FileSet&, const FileSet&) = default;
};

std::optional<std::pair<FileSet, Part>> ParseDumpPath(const std::filesystem::path& path);

// Those with a metadata file, the earliest first.
std::vector<FileSet> SetsIn(const std::filesystem::path& folder);

// What all hosts of a job share: "" if it is missing or damaged, and nothing if it is yet to come.
std::optional<std::string> RunIdOf(const FileSet& set, const Storage& storage);

}  // namespace trainrules::tfdbg
