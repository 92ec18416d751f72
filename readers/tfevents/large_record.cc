#include "readers/tfevents/large_record.h"

#include <algorithm>
#include <iterator>
#include <protozero/varint.hpp>

#include "readers/io/crc32c.h"
#include "readers/tfevents/fields.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tfevents {
namespace {

constexpr uint64_t kWindowBytes = 4096;
constexpr uint64_t kLongestFieldHeader = 20;
// Shorter lists of elements are copied into the outline.
constexpr uint64_t kLongList = 1024;

void AppendVarint(std::string& bytes, uint64_t value) {
  protozero::write_varint(std::back_inserter(bytes), value);
}

}  // namespace

struct LargeRecord::Field {
  uint32_t key = 0;
  Extent whole;
  Extent content;  // Of a length-prefixed field.
};

std::string LargeRecord::Outline(OutlineRule rule) { return OutlineOf(payload_, rule, 0, 0); }

Extent LargeRecord::ExtentAt(uint64_t reference) const {
  if (reference >= left_in_file_.size()) throw MalformedRecord("a tensor has an unknown field");
  return left_in_file_[reference];
}

LargeRecord::Field LargeRecord::FieldAt(uint64_t offset, uint64_t end) {
  const uint64_t header_end = std::min(end, offset + kLongestFieldHeader);
  if (offset < window_offset_ || header_end > window_offset_ + window_.size()) {
    window_ = file_.ReadString(offset, std::min(kWindowBytes, payload_.end() - offset));
    window_offset_ = offset;
  }
  const char* const start = window_.data() + (offset - window_offset_);
  const char* const limit = start + (header_end - offset);
  const char* cursor = start;
  const auto key = static_cast<uint32_t>(protozero::decode_varint(&cursor, limit));
  uint64_t length = 0;
  switch (key & 7) {
    case Varint(0):
      protozero::skip_varint(&cursor, limit);
      break;
    case Fixed64(0):
      length = 8;
      break;
    case Bytes(0):
      length = protozero::decode_varint(&cursor, limit);
      break;
    case Fixed32(0):
      length = 4;
      break;
    default:
      throw MalformedRecord("a field has an unknown wire type");
  }
  const uint64_t content = offset + static_cast<uint64_t>(cursor - start);
  if (length > end - content) throw MalformedRecord("a field is longer than its message");
  return {key, {offset, content + length - offset}, {content, length}};
}

void LargeRecord::Copy(Extent extent, std::string& outline) {
  outline_bytes_ += extent.length;
  if (outline_bytes_ > kMostOutlineBytes) {
    throw MalformedRecord("it holds over 32 MiB besides packed tensor elements and media");
  }
  if (extent.offset >= window_offset_ && extent.end() <= window_offset_ + window_.size()) {
    outline.append(window_, extent.offset - window_offset_, extent.length);
  } else {
    outline += file_.ReadString(extent.offset, extent.length);
  }
}

void LargeRecord::Refer(const Field& field, std::string& outline) {
  AppendVarint(outline, Varint(kLeftInFile + (field.key >> 3)));
  AppendVarint(outline, left_in_file_.size());
  left_in_file_.push_back(field.content);
}

std::string LargeRecord::OutlineOf(Extent message, OutlineRule rule, int depth, uint32_t parent) {
  std::string outline;
  for (uint64_t offset = message.offset; offset < message.end();) {
    const Field field = FieldAt(offset, message.end());
    offset = field.whole.end();
    const Outlined fate = rule(depth, parent, field.key);
    if (fate == Outlined::kMessage || fate == Outlined::kTensor) {
      const std::string inner = fate == Outlined::kTensor
                                    ? OutlineOfTensor(field.content)
                                    : OutlineOf(field.content, rule, depth + 1, field.key);
      AppendVarint(outline, field.key);
      AppendVarint(outline, inner.size());
      outline += inner;
    } else if (fate == Outlined::kReference) {
      Refer(field, outline);
    } else if (fate == Outlined::kWhole || field.content.length <= kLongList) {
      Copy(field.whole, outline);
    }
  }
  return outline;
}

std::string LargeRecord::OutlineOfTensor(Extent message) {
  std::string outline;
  bool has_strings = false;
  for (uint64_t offset = message.offset; offset < message.end();) {
    const Field field = FieldAt(offset, message.end());
    offset = field.whole.end();
    if (field.key == Bytes(tensor::kStrings)) {
      has_strings = true;
    } else if (field.content.length <= kLongList) {
      Copy(field.whole, outline);
    } else if (field.key >> 3 < kLeftInFile) {
      Refer(field, outline);
    }
  }
  if (has_strings) {  // One empty string tells the tensor's type.
    AppendVarint(outline, Bytes(tensor::kStrings));
    AppendVarint(outline, 0);
    Refer({Bytes(tensor::kStrings), message, message}, outline);  // They are spread all over it.
  }
  return outline;
}

Moments LargeRecord::Reduce(Extent elements, DType dtype) {
  const Scan scan = ScanExtent(file_, elements, dtype, checksum_, pool_);
  checksummed_.emplace_back(elements, scan.crc32c);
  return scan.moments;
}

uint32_t LargeRecord::Crc32c() {
  uint32_t crc = 0;
  uint64_t done = payload_.offset;
  const auto read_up_to = [&](uint64_t end) {
    const Scan gap = ScanExtent(file_, {done, end - done}, DType::kNone, Checksum::kCompute, pool_);
    crc = JoinCrc32c(crc, gap.crc32c, end - done);
  };
  for (const auto& [extent, extent_crc] : checksummed_) {
    if (extent.offset < done) continue;
    read_up_to(extent.offset);
    crc = JoinCrc32c(crc, extent_crc, extent.length);
    done = extent.end();
  }
  read_up_to(payload_.end());
  return crc;
}

}  // namespace trainrules::tfevents
