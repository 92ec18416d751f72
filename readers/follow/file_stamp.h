#pragma once

#include <cstdint>
#include <string>

namespace trainrules {

// What a file system says of a path. No one field is trusted to show a change.
struct FileStamp {
  // It asks a network file system's server, since cached answers can be a minute old.
  static FileStamp Of(const std::string& path);

  // Unix seconds.
  double modified() const { return static_cast<double>(modified_ns) / 1e9; }
  friend bool operator==(const FileStamp&, const FileStamp&) = default;

  bool exists = false;
  uint64_t size = 0;
  uint64_t inode = 0;
  int64_t modified_ns = 0;
};

// Seconds on a clock that is never set, and Unix seconds.
double SteadySeconds();
double UnixSeconds();

}  // namespace trainrules
