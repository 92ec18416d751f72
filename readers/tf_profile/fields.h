#pragma once

#include <cstdint>
#include <string_view>

#include "model/unknown.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tf_profile {

// One field of a protobuf message. Of its three values, those of another wire type are zero, so a
// file that disagrees with the schema cannot be misread.
struct Field {
  uint32_t number = 0;
  int64_t integer = 0;
  double real = 0;
  std::string_view bytes;
};

// Throws protozero::exception.
template <typename Visit>
void ForEachField(std::string_view bytes, const Visit& visit) {
  for (protozero::pbf_reader message = tfevents::Message(bytes); message.next();) {
    Field field{message.tag()};
    switch (message.wire_type()) {
      case protozero::pbf_wire_type::varint:
        field.integer = message.get_int64();
        break;
      case protozero::pbf_wire_type::fixed64:
        field.real = FromData(message.get_double());
        break;
      case protozero::pbf_wire_type::length_delimited:
        field.bytes = tfevents::TakeBytes(message);
        break;
      default:
        message.skip();
    }
    visit(field);
  }
}

// The last field of that number, which is all zero if there is none, as protobuf has it.
inline Field FieldOf(std::string_view bytes, uint32_t number) {
  Field found;
  ForEachField(bytes, [&](const Field& field) {
    if (field.number == number) found = field;
  });
  return found;
}

}  // namespace trainrules::tf_profile
