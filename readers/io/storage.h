#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

namespace trainrules {

// The rest of a file cannot be read. The message gives the cause, without the path.
class ReadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file as it was when opened. Readers open it anew for each turn, which bounds descriptors.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual uint64_t size() const = 0;
  // True if no more bytes will come, so that a cut-off tail will stay cut off.
  virtual bool complete() const = 0;
  // Fills all of `into` or throws ReadError. Safe to call from several threads.
  virtual void ReadAt(uint64_t offset, std::span<char> into) const = 0;

  // Up to `length` bytes: fewer at the end of the file.
  std::string ReadString(uint64_t offset, uint64_t length) const;
};

// The one seam between readers and where bytes live.
class Storage {
 public:
  virtual ~Storage() = default;
  // Throws ReadError. Safe to call from several threads.
  virtual std::unique_ptr<ByteSource> Open(const std::filesystem::path& path) const = 0;
};

// Finished files on a local file system. It uses pread: a mapped file that is truncated kills
// the process with SIGBUS.
class LocalStorage : public Storage {
 public:
  std::unique_ptr<ByteSource> Open(const std::filesystem::path& path) const override;
};

}  // namespace trainrules
