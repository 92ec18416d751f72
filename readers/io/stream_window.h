#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>

#include "readers/io/byte_stream.h"
#include "readers/io/storage.h"

namespace trainrules {

// Shows a stream as a file that grows, which every reader can follow. It keeps only the bytes from
// about where the reader last read.
class StreamWindow : public Storage {
 public:
  static constexpr size_t kMostBytes = 256 << 20;

  // Paths other than `path` are opened in `others`.
  StreamWindow(std::filesystem::path path, std::unique_ptr<ByteStream> stream,
               const Storage& others)
      : path_(std::move(path)), stream_(std::move(stream)), others_(others) {}

  // The result is valid until Advance().
  std::unique_ptr<ByteSource> Open(const std::filesystem::path& path) const override;

  // Lets the file grow by about `length`. If the stream fails, the file ends there: see error().
  void Advance(size_t length);
  // Takes bytes off the stream for the next Advance(). The file can be read meanwhile.
  void Prefetch(size_t length);

  Flow flow() const { return flow_; }
  uint64_t size() const { return start_ + bytes_.size(); }
  const std::string& error() const { return error_; }

 private:
  class View;
  static constexpr uint64_t kNothingRead = UINT64_MAX;

  Flow Fill(size_t size, std::string& bytes, std::string& error);

  std::filesystem::path path_;
  std::unique_ptr<ByteStream> stream_;
  const Storage& others_;
  std::string bytes_;
  std::string prefetched_;
  std::string prefetch_error_;
  uint64_t start_ = 0;
  mutable std::atomic<uint64_t> needed_from_ = kNothingRead;  // The lowest read since Advance().
  Flow flow_ = Flow::kMore;
  std::string error_;
};

}  // namespace trainrules
