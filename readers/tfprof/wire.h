#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "readers/tfevents/fields.h"
#include "readers/tfevents/wire.h"

// Picks single fields out of small protobuf messages. All throw protozero's exceptions.
namespace trainrules::tfprof {

template <typename Visit>
void EachBytes(std::string_view bytes, uint32_t field, const Visit& visit) {
  for (auto message = tfevents::Message(bytes);
       message.next(field, protozero::pbf_wire_type::length_delimited);) {
    visit(tfevents::TakeBytes(message));
  }
}

// Of the last such field; empty, or 0, without one.
std::string_view BytesOf(std::string_view bytes, uint32_t field);
int64_t NumberOf(std::string_view bytes, uint32_t field);
// Of a repeated field, packed or not.
std::vector<int64_t> NumbersOf(std::string_view bytes, uint32_t field);

// The key and the value of a map's entry are fields of these numbers.
inline constexpr uint32_t kKey = 1;
inline constexpr uint32_t kValue = 2;

// The value in a map from strings.
std::string_view ValueAt(std::string_view bytes, uint32_t map_field, std::string_view key);

using Shape = std::vector<int64_t>;

// Of a TensorShapeProto, if all its sizes are known.
std::optional<Shape> ParseShape(std::string_view bytes);
double ElementCount(const Shape& shape);

}  // namespace trainrules::tfprof
