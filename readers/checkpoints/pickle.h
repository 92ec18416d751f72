#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "readers/io/storage.h"
#include "readers/kernels/scan.h"

namespace trainrules::checkpoints {

// What a Python pickle describes. Nothing that it names is ever called: a call is recorded as an
// object with its arguments. Values refer to one another by index, so cycles do no harm.
struct Pickle {
  enum class Type : uint8_t {
    kOpaque,  // None, floats, and whatever else cannot hold or name a tensor.
    kInteger,
    kText,
    kGlobal,  // Its text is "module.name".
    kContainer,
    kObject,
    kPersistentId,  // Its argument is the id.
  };

  struct Value {
    Type type = Type::kOpaque;
    int64_t number = 0;  // The integer, or an index into `texts` or `nodes`.
  };

  struct Node {
    Value callable;
    Value arguments;
    Value state;
    std::vector<Value> items;                      // Of a list, tuple or set.
    std::vector<std::pair<Value, Value>> entries;  // Of a dict.
  };

  // Both are empty for a value of another type.
  std::string_view TextOf(Value value) const;
  const Node& NodeOf(Value value) const;

  Value root;
  uint64_t end = 0;  // The offset after its last byte.
  std::deque<std::string> texts;
  std::deque<Node> nodes;
};

// Reads the pickle that `extent` starts with, in any protocol from 2 on. Throws ReadError.
Pickle ReadPickle(const ByteSource& file, Extent extent);

}  // namespace trainrules::checkpoints
