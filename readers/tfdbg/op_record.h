#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/unknown.h"

namespace trainrules::tfdbg {

// An Execution or a GraphExecutionTrace message, as views of its record.
struct OpRecord {
  static constexpr uint64_t kMostOutputs = 1 << 16;

  enum class Kind : uint8_t { kOther, kEager, kGraph };

  // Throws MalformedRecord or protozero's exceptions.
  static OpRecord Parse(std::string_view debug_event);

  Kind kind = Kind::kOther;
  double time = kUnknown;
  uint64_t mode = 0;
  std::vector<std::string_view> tensors;

  // Eager:
  std::string_view op_type;
  std::string_view code_location;
  uint64_t output_count = 0;
  std::vector<int64_t> device_ids;

  // In a graph:
  std::string_view graph_id;
  std::string_view op_name;
  std::string_view device;
  int64_t output = 0;
};

}  // namespace trainrules::tfdbg
