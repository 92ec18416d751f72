#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "readers/io/storage.h"
#include "readers/python/call_stats.h"

namespace trainrules::python {
namespace {

constexpr uint8_t kRemembered = 0x80;  // Of a type byte: later objects may refer to this one.

// The part of Python's marshal format that statistics use. Objects are kept in one table and known
// by their place in it, so a reference copies nothing.
class Unmarshaller {
 public:
  struct Object {
    char type = 'N';  // '(' tuple, '{' dictionary, 'g' number, 'u' text, or 'N'.
    double number = 0;
    std::string_view text;
    std::vector<uint32_t> items;  // Of a dictionary: key, value, key, value and so on.
  };

  explicit Unmarshaller(std::string_view bytes) : size_(bytes.size()), rest_(bytes) {}

  const Object& operator[](uint32_t index) const { return objects_[index]; }

  uint32_t Next(int depth = 0) {
    constexpr int kDeepest = 16;
    constexpr size_t kMostObjects = 10'000'000;
    if (depth > kDeepest) Fail("it nests too deeply");
    const auto byte = Take<uint8_t>();
    const auto type = static_cast<char>(byte & ~kRemembered);
    if (type == 'r') {
      const auto reference = Take<uint32_t>();
      if (reference >= remembered_.size()) Fail("a reference leads nowhere");
      return remembered_[reference];
    }
    if (objects_.size() == kMostObjects) Fail("it has over 10 million objects");
    // A container takes its place before its items do.
    const auto index = static_cast<uint32_t>(objects_.size());
    objects_.emplace_back();
    if ((byte & kRemembered) != 0) remembered_.push_back(index);
    Object object = Content(type, depth);
    objects_[index] = std::move(object);
    return index;
  }

 private:
  [[noreturn]] void Fail(std::string_view cause) const {
    throw ReadError(
        fmt::format("cProfile's statistics break at offset {}: {}", size_ - rest_.size(), cause));
  }

  std::string_view TakeBytes(size_t count) {
    if (count > rest_.size()) Fail("the file is cut off");
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  template <typename T>
  T Take() {
    T value;
    std::memcpy(&value, TakeBytes(sizeof value).data(), sizeof value);
    return value;
  }

  Object Content(char type, int depth) {
    Object object;
    switch (type) {
      case 'N':
        return object;
      case 'i':
        return {'g', static_cast<double>(Take<int32_t>())};
      case 'g':
        return {'g', FromData(Take<double>())};
      case 'l':
        return {'g', BigInteger()};
      case 'z':
      case 'Z':
        return {.type = 'u', .text = TakeBytes(Take<uint8_t>())};
      case 'a':
      case 'A':
      case 's':
      case 't':
      case 'u':
        return {.type = 'u', .text = TakeBytes(Take<uint32_t>())};
      case ')':
      case '(':
        object.type = '(';
        for (uint32_t left = type == ')' ? Take<uint8_t>() : Take<uint32_t>(); left > 0; --left) {
          object.items.push_back(Next(depth + 1));
        }
        return object;
      case '{':
        object.type = '{';
        while (!rest_.starts_with('0')) {
          object.items.push_back(Next(depth + 1));
          object.items.push_back(Next(depth + 1));
        }
        rest_.remove_prefix(1);
        return object;
      default:
        Fail("an object is of no type that statistics have");
    }
  }

  // A signed count of 15-bit digits, the lowest first.
  double BigInteger() {
    const int64_t digits = Take<int32_t>();
    if (std::abs(digits) > 8) Fail("a count is too large");
    double number = 0;
    for (int i = 0; i < std::abs(digits); ++i) number += std::ldexp(Take<uint16_t>(), 15 * i);
    return digits < 0 ? -number : number;
  }

  size_t size_;
  std::string_view rest_;
  std::vector<Object> objects_;
  std::vector<uint32_t> remembered_;
};

}  // namespace

// A dictionary whose first key is a tuple of three that begins with text.
bool StartsLikeCProfile(std::string_view head) {
  const auto type = [&](size_t at) { return static_cast<char>(head[at] & ~kRemembered); };
  return head.size() > 4 && type(0) == '{' && type(1) == ')' && head[2] == 3 &&
         std::string_view("zZaAtu").find(type(3)) != std::string_view::npos;
}

std::vector<Cost> ParseCProfile(std::string_view bytes) {
  constexpr size_t kLongestName = 1000;
  constexpr size_t kMostNameBytes = 256 << 20;
  Unmarshaller objects(bytes);
  const uint32_t root = objects.Next();
  if (objects[root].type != '{') throw ReadError("these are not cProfile's statistics");
  const auto tuple = [&](uint32_t index, std::string_view types) {
    std::vector<const Unmarshaller::Object*> items;
    for (const uint32_t item : objects[index].items) {
      if (items.size() == types.size() || objects[item].type != types[items.size()]) break;
      items.push_back(&objects[item]);
    }
    if (items.size() < types.size()) throw ReadError("an entry is not a function's statistics");
    return items;
  };

  std::vector<Cost> costs;
  size_t name_bytes = 0;  // Short references can stand for long names.
  const std::vector<uint32_t>& entries = objects[root].items;
  for (size_t i = 0; i < entries.size(); i += 2) {
    const auto key = tuple(entries[i], "ugu");         // File, line, function.
    const auto value = tuple(entries[i + 1], "gggg");  // Outermost calls, calls, own, cumulative.
    const auto line = static_cast<int64_t>(std::abs(key[1]->number) < 1e9 ? key[1]->number : 0);
    costs.push_back({FunctionName(key[0]->text.substr(0, kLongestName), line,
                                  key[2]->text.substr(0, kLongestName)),
                     value[1]->number, value[3]->number * 1e6, value[2]->number * 1e6});
    name_bytes += sizeof(Cost) + costs.back().name.size();
    if (name_bytes > kMostNameBytes) throw ReadError("its functions take over 256 MiB");
  }
  return costs;
}

}  // namespace trainrules::python
