#include "readers/tfprof/wire.h"

#include <algorithm>

namespace trainrules::tfprof {

std::string_view BytesOf(std::string_view bytes, uint32_t field) {
  std::string_view last;
  EachBytes(bytes, field, [&](std::string_view one) { last = one; });
  return last;
}

int64_t NumberOf(std::string_view bytes, uint32_t field) {
  int64_t last = 0;
  for (auto message = tfevents::Message(bytes);
       message.next(field, protozero::pbf_wire_type::varint);) {
    last = message.get_int64();
  }
  return last;
}

std::vector<int64_t> NumbersOf(std::string_view bytes, uint32_t field) {
  std::vector<int64_t> numbers;
  for (auto message = tfevents::Message(bytes); message.next();) {
    if (message.tag_and_type() == tfevents::Varint(field)) {
      numbers.push_back(message.get_int64());
    } else if (message.tag_and_type() == tfevents::Bytes(field)) {
      for (const int64_t number : message.get_packed_int64()) numbers.push_back(number);
    } else {
      message.skip();
    }
  }
  return numbers;
}

std::string_view ValueAt(std::string_view bytes, uint32_t map_field, std::string_view key) {
  std::string_view value;
  EachBytes(bytes, map_field, [&](std::string_view entry) {
    if (BytesOf(entry, kKey) == key) value = BytesOf(entry, kValue);
  });
  return value;
}

std::optional<Shape> ParseShape(std::string_view bytes) {
  constexpr uint32_t kUnknownRank = 3;
  Shape shape;
  EachBytes(bytes, tfevents::tensor::kShapeDim, [&](std::string_view dim) {
    shape.push_back(NumberOf(dim, tfevents::tensor::kDimSize));
  });
  const bool is_known = NumberOf(bytes, kUnknownRank) == 0 &&
                        std::ranges::all_of(shape, [](int64_t size) { return size >= 0; });
  return is_known ? std::optional(std::move(shape)) : std::nullopt;
}

double ElementCount(const Shape& shape) {
  double count = 1;
  for (const int64_t size : shape) count *= static_cast<double>(size);
  return count;
}

}  // namespace trainrules::tfprof
