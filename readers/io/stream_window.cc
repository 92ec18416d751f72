#include "readers/io/stream_window.h"

#include <algorithm>

namespace trainrules {

class StreamWindow::View : public ByteSource {
 public:
  explicit View(const StreamWindow& window) : window_(window) {}

  uint64_t size() const override { return window_.size(); }
  bool complete() const override {
    return window_.flow_ == Flow::kEnded || window_.flow_ == Flow::kCutOff;
  }

  void ReadAt(uint64_t offset, std::span<char> into) const override {
    if (into.empty()) return;
    if (offset < window_.start_ || offset + into.size() > size()) {
      throw ReadError("this cannot be read in one pass; save it as a plain file, without gzip");
    }
    window_.bytes_.copy(into.data(), into.size(), offset - window_.start_);
    uint64_t lowest = window_.needed_from_;
    while (offset < lowest && !window_.needed_from_.compare_exchange_weak(lowest, offset)) {
    }
  }

 private:
  const StreamWindow& window_;
};

std::unique_ptr<ByteSource> StreamWindow::Open(const std::filesystem::path& path) const {
  return path == path_ ? std::make_unique<View>(*this) : others_.Open(path);
}

void StreamWindow::Advance(size_t length) {
  constexpr uint64_t kLookBack = 64 << 10;
  const uint64_t needed_from = needed_from_.exchange(kNothingRead);
  if (needed_from != kNothingRead && needed_from > start_ + kLookBack) {
    bytes_.erase(0, needed_from - kLookBack - start_);
    start_ = needed_from - kLookBack;
  }
  if (bytes_.size() >= kMostBytes) {
    throw ReadError("a record of over 256 MiB can be read only from a plain file, without gzip");
  }
  // Growing by a share keeps a reader that waits for a long record from quadratic work.
  const size_t size = std::min(bytes_.size() + std::max(length, bytes_.size() / 4), kMostBytes);
  bytes_ += prefetched_;
  prefetched_.clear();
  error_ = prefetch_error_;
  flow_ = Fill(size, bytes_, error_);
}

void StreamWindow::Prefetch(size_t length) { Fill(length, prefetched_, prefetch_error_); }

Flow StreamWindow::Fill(size_t size, std::string& bytes, std::string& error) {
  try {
    if (error.empty()) return stream_->FillTo(size, bytes);
  } catch (const ReadError& thrown) {
    error = thrown.what();
  }
  return Flow::kEnded;
}

}  // namespace trainrules
