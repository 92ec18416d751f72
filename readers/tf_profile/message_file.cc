#include "readers/tf_profile/message_file.h"

#include <protozero/exception.hpp>
#include <protozero/varint.hpp>

namespace trainrules::tf_profile {
namespace {

constexpr uint64_t kLongestField = uint64_t{1} << 31;  // Protobuf writes nothing longer.

struct FieldHeader {
  uint32_t number = 0;
  uint64_t size = 0;    // Of the header, with any value that has no length.
  uint64_t length = 0;  // Of what follows it.
  bool has_length = false;
};

// Throws protozero::end_of_buffer_exception if it is cut off, and another if it is none.
FieldHeader ParseHeader(std::string_view bytes) {
  const char* at = bytes.data();
  const char* end = at + bytes.size();
  const uint64_t tag = protozero::decode_varint(&at, end);
  const uint64_t wire_type = tag & 7;
  if (tag >> 3 == 0 || tag >> 32 != 0 || (wire_type > 2 && wire_type != 5)) {
    throw protozero::invalid_tag_exception();
  }
  FieldHeader header{.number = static_cast<uint32_t>(tag >> 3), .has_length = wire_type == 2};
  if (wire_type == 0) protozero::skip_varint(&at, end);
  if (header.has_length) header.length = protozero::decode_varint(&at, end);
  if (header.length > kLongestField) throw protozero::invalid_length_exception();
  header.size = static_cast<uint64_t>(at - bytes.data()) + (wire_type == 1 ? 8 : 0) +
                (wire_type == 5 ? 4 : 0);
  return header;
}

}  // namespace

Progress MessageFile::GiveUp(Batch& batch, std::string message) {
  problems_.Damage(batch, offset_, std::move(message));
  is_whole_ = false;
  return Progress::kDone;
}

Progress MessageFile::Read(uint64_t budget, Batch& batch, const OnField& on_field) {
  constexpr uint64_t kLongestHeader = 20;
  constexpr int kIdleCallsToEnd = 5;
  const auto file = storage_.Open(path_);
  if (file->size() < offset_) throw ReadError("the file became shorter while it was read");
  const auto cut_off = [&] {
    return file->complete() ? GiveUp(batch, "the file is cut off; all before this was read")
                            : Progress::kWaiting;
  };
  for (const uint64_t start = offset_; offset_ < file->size();) {
    if (offset_ - start >= budget) return Progress::kMore;
    idle_calls_ = 0;
    FieldHeader header;
    try {
      header = ParseHeader(file->ReadString(offset_, kLongestHeader));
    } catch (const protozero::end_of_buffer_exception&) {
      return cut_off();
    } catch (const protozero::exception&) {
      return GiveUp(batch, "the file is damaged; the rest was not read");
    }
    if (header.size + header.length > file->size() - offset_) return cut_off();
    try {
      if (header.has_length) {
        on_field(header.number, file->ReadString(offset_ + header.size, header.length));
      }
    } catch (const protozero::exception&) {
      problems_.Damage(batch, offset_, "this part of the profile is damaged, and was not all read");
      is_whole_ = false;
    }
    offset_ += header.size + header.length;
    batch.bytes += header.size + header.length;
  }
  const bool is_done = file->complete() || ++idle_calls_ > kIdleCallsToEnd;
  batch.wants_another_look = !is_done;
  return is_done ? Progress::kDone : Progress::kWaiting;
}

}  // namespace trainrules::tf_profile
