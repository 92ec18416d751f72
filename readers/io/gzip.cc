#include "readers/io/gzip.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

namespace trainrules {
namespace {

constexpr size_t kInputBytes = 32 << 10;
constexpr size_t kMostOutputBytes = 1 << 20;

// The length of the member header that `bytes` starts with, or 0 if it is not all there. ISA-L
// loses its place in a header that arrives in pieces, so it is given only what follows.
size_t HeaderLength(std::string_view bytes) {
  constexpr uint8_t kHasChecksum = 2;
  constexpr uint8_t kHasExtra = 4;
  constexpr uint8_t kHasName = 8;
  constexpr uint8_t kHasComment = 16;
  const auto byte = [&](size_t i) -> size_t { return static_cast<uint8_t>(bytes[i]); };
  size_t length = 10;
  if (bytes.size() < length + 2) return 0;
  if ((byte(3) & kHasExtra) != 0) length += 2 + byte(10) + 256 * byte(11);
  for (const uint8_t text : {kHasName, kHasComment}) {
    if ((byte(3) & text) == 0) continue;
    length = bytes.find('\0', length);
    if (length++ == std::string_view::npos) return 0;
  }
  if ((byte(3) & kHasChecksum) != 0) length += 2;
  return length <= bytes.size() ? length : 0;
}

class GzipStream : public ByteStream {
 public:
  explicit GzipStream(std::unique_ptr<ByteStream> packed) : packed_(std::move(packed)) {}

  Flow Append(size_t length, std::string& bytes) override {
    if (damage_ != nullptr) throw ReadError(damage_);
    const size_t before = bytes.size();
    for (;;) {
      if (in_member_ || StartMember()) {
        Inflate(std::min(length, kMostOutputBytes), bytes);
        if (bytes.size() > before) return Flow::kMore;
        if (!in_member_) continue;
      }
      input_.erase(0, used_);
      used_ = 0;
      const size_t had = input_.size();
      const Flow flow = packed_->Append(kInputBytes, input_);
      if (input_.size() > had) continue;
      if (flow == Flow::kWaiting) return flow;
      return in_member_ || !input_.empty() ? Flow::kCutOff : Flow::kEnded;
    }
  }

 private:
  [[noreturn]] void Fail(const char* damage) { throw ReadError(damage_ = damage); }

  bool StartMember() {
    constexpr size_t kLongestHeader = 1 << 20;
    // Tapes and some copying tools pad with zeros.
    used_ = std::min(input_.find_first_not_of('\0', used_), input_.size());
    const std::string_view rest = std::string_view(input_).substr(used_);
    if ((rest.size() >= 3 && !StartsLikeGzip(rest)) || rest.size() > kLongestHeader) {
      Fail("the gzip data is followed by something else, which was not read");
    }
    const size_t header = HeaderLength(rest);
    if (header == 0) return false;
    used_ += header;
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    in_member_ = true;
    return true;
  }

  void Inflate(size_t length, std::string& bytes) {
    const size_t before = bytes.size();
    bytes.resize(before + length);
    state_.next_in = reinterpret_cast<uint8_t*>(input_.data() + used_);
    state_.avail_in = static_cast<uint32_t>(input_.size() - used_);
    state_.next_out = reinterpret_cast<uint8_t*>(bytes.data() + before);
    state_.avail_out = static_cast<uint32_t>(length);
    const int result = isal_inflate(&state_);
    bytes.resize(bytes.size() - state_.avail_out);
    used_ = input_.size() - state_.avail_in;
    if (result == ISAL_INCORRECT_CHECKSUM) {
      Fail("the gzip checksum is wrong, so what was read from it may be too");
    }
    if (result < 0) Fail("the gzip data is damaged; the rest was not read");
    in_member_ = state_.block_state != ISAL_BLOCK_FINISH;
  }

  std::unique_ptr<ByteStream> packed_;
  std::string input_;
  size_t used_ = 0;
  bool in_member_ = false;
  const char* damage_ = nullptr;
  inflate_state state_{};
};

}  // namespace

bool StartsLikeGzip(std::string_view start) { return start.starts_with("\x1F\x8B\x08"); }

std::unique_ptr<ByteStream> Gunzip(std::unique_ptr<ByteStream> packed) {
  return std::make_unique<GzipStream>(std::move(packed));
}

}  // namespace trainrules
