#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "collectors/collector.h"

namespace trainrules {

// Appends readings to a file as JSON Lines, for readers/readings. It keeps no file open.
class ReadingsLog {
 public:
  // `worker` is that of readings that name none. Empty for this host's name.
  ReadingsLog(std::filesystem::path path, std::string worker);

  // `time` is in Unix seconds. Throws std::system_error, and then leaves no part of a line.
  void Append(std::span<const Readings> readings, double time) const;

 private:
  std::filesystem::path path_;
  std::string worker_;
};

std::string HostName();

}  // namespace trainrules
