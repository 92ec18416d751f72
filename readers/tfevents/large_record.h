#pragma once

#include <string>
#include <vector>

#include "readers/kernels/scan.h"

namespace trainrules::tfevents {

// What becomes of a field in a large record's outline.
enum class Outlined : uint8_t { kIfShort, kWhole, kReference, kMessage, kTensor };
// Decides that from a field's key, that of the field that holds it, and how deep it lies.
using OutlineRule = Outlined (*)(int depth, uint32_t parent, uint32_t key);

// A record too large to load. Its outline is the same message without what the rule leaves out, and
// with each long list of a tensor's elements replaced by a reference into the file.
class LargeRecord {
 public:
  static constexpr uint64_t kMostOutlineBytes = 32 << 20;

  LargeRecord(const ByteSource& file, Extent payload, Checksum checksum, ThreadPool& pool)
      : file_(file), payload_(payload), checksum_(checksum), pool_(pool) {}

  // Throws MalformedRecord.
  std::string Outline(OutlineRule rule);
  // What a reference in the outline stands for. Throws MalformedRecord.
  Extent ExtentAt(uint64_t reference) const;
  const ByteSource& file() const { return file_; }

  // Reduces elements in place, and keeps their checksum so that they are read only once.
  Moments Reduce(Extent elements, DType dtype);
  // Of the whole payload. Reads whatever Reduce has not.
  uint32_t Crc32c();

 private:
  struct Field;

  std::string OutlineOf(Extent message, OutlineRule rule, int depth, uint32_t parent);
  std::string OutlineOfTensor(Extent message);
  Field FieldAt(uint64_t offset, uint64_t end);
  void Refer(const Field& field, std::string& outline);
  void Copy(Extent extent, std::string& outline);

  const ByteSource& file_;
  Extent payload_;
  Checksum checksum_;
  ThreadPool& pool_;
  std::string window_;  // The bytes last read for a field's key and length.
  uint64_t window_offset_ = 0;
  uint64_t outline_bytes_ = 0;
  std::vector<Extent> left_in_file_;
  std::vector<std::pair<Extent, uint32_t>> checksummed_;
};

}  // namespace trainrules::tfevents
