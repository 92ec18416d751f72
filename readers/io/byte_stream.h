#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "readers/io/storage.h"

namespace trainrules {

enum class Flow : uint8_t {
  kMore,
  kWaiting,  // All that is there has been given, and more may come.
  kEnded,
  kCutOff,  // Ended, though the bytes themselves say that more should follow.
};

// Bytes that can be had only once and in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Appends up to `length` bytes, and at least one with Flow::kMore. If it throws ReadError, what
  // it has appended is still good.
  virtual Flow Append(size_t length, std::string& bytes) = 0;

  // Appends until `bytes` is that long or the stream has no more.
  Flow FillTo(size_t size, std::string& bytes);
};

// `storage` must outlive the stream, which holds no descriptor between calls.
std::unique_ptr<ByteStream> StreamFile(const Storage& storage, std::filesystem::path path);

// Whether the path is "-", which stands for standard input, or a named pipe.
bool IsPipe(const std::filesystem::path& path);
// Its calls block until the writer writes or closes. Throws ReadError.
std::unique_ptr<ByteStream> StreamPipe(const std::filesystem::path& path);

// Puts back the `start` that was taken from `rest` to look at.
std::unique_ptr<ByteStream> Prepend(std::string start, std::unique_ptr<ByteStream> rest);

}  // namespace trainrules
