#include "readers/io/byte_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace trainrules {
namespace {

class FileStream : public ByteStream {
 public:
  FileStream(const Storage& storage, std::filesystem::path path)
      : storage_(storage), path_(std::move(path)) {}

  Flow Append(size_t length, std::string& bytes) override {
    const auto file = storage_.Open(path_);
    if (file->size() < offset_) throw ReadError("the file became shorter while it was read");
    const std::string more = file->ReadString(offset_, length);
    bytes += more;
    offset_ += more.size();
    if (offset_ < file->size()) return Flow::kMore;
    return file->complete() ? Flow::kEnded : Flow::kWaiting;
  }

 private:
  const Storage& storage_;
  std::filesystem::path path_;
  uint64_t offset_ = 0;
};

class PipeStream : public ByteStream {
 public:
  explicit PipeStream(const std::filesystem::path& path)
      : descriptor_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw ReadError("cannot open: " + std::generic_category().message(errno));
  }
  PipeStream(const PipeStream&) = delete;
  PipeStream& operator=(const PipeStream&) = delete;
  ~PipeStream() override { ::close(descriptor_); }

  Flow Append(size_t length, std::string& bytes) override {
    while (!ended_) {
      const ssize_t got = ::read(descriptor_, buffer_.data(), std::min(length, buffer_.size()));
      if (got > 0) {
        bytes.append(buffer_, 0, static_cast<size_t>(got));
        return Flow::kMore;
      }
      if (got == 0) {
        ended_ = true;
      } else if (errno == EAGAIN) {  // The parent left the pipe non-blocking.
        pollfd readable{.fd = descriptor_, .events = POLLIN};
        ::poll(&readable, 1, -1);
      } else if (errno != EINTR) {
        throw ReadError("cannot read: " + std::generic_category().message(errno));
      }
    }
    return Flow::kEnded;
  }

 private:
  int descriptor_;
  std::string buffer_ = std::string(64 << 10, '\0');
  bool ended_ = false;
};

class PrependedStream : public ByteStream {
 public:
  PrependedStream(std::string start, std::unique_ptr<ByteStream> rest)
      : start_(std::move(start)), rest_(std::move(rest)) {}

  Flow Append(size_t length, std::string& bytes) override {
    if (start_.empty()) return rest_->Append(length, bytes);
    bytes.append(start_, 0, length);
    start_.erase(0, length);
    return Flow::kMore;
  }

 private:
  std::string start_;
  std::unique_ptr<ByteStream> rest_;
};

}  // namespace

Flow ByteStream::FillTo(size_t size, std::string& bytes) {
  Flow flow = Flow::kMore;
  while (flow == Flow::kMore && bytes.size() < size) flow = Append(size - bytes.size(), bytes);
  return flow;
}

std::unique_ptr<ByteStream> StreamFile(const Storage& storage, std::filesystem::path path) {
  return std::make_unique<FileStream>(storage, std::move(path));
}

bool IsPipe(const std::filesystem::path& path) {
  std::error_code ignored;
  return path == "-" || std::filesystem::is_fifo(path, ignored);
}

std::unique_ptr<ByteStream> StreamPipe(const std::filesystem::path& path) {
  return std::make_unique<PipeStream>(path);
}

std::unique_ptr<ByteStream> Prepend(std::string start, std::unique_ptr<ByteStream> rest) {
  return std::make_unique<PrependedStream>(std::move(start), std::move(rest));
}

}  // namespace trainrules
