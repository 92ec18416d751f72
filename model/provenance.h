#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace trainrules {

struct StackFrame {
  std::string path;  // As the job recorded it.
  int64_t line = 0;  // From 1.
  std::string function;
  std::string source_line;  // Trimmed. Empty if the text was not recorded.
};

// The operation that computed a tensor, and the code that asked for it.
struct Provenance {
  std::string op_type;
  std::string op_name;  // Empty for an eager operation.
  std::string device;
  std::optional<int64_t> output;  // Which of its results, if it has any.
  // The user's own frames, outermost first. Null or empty where none is known.
  std::shared_ptr<const std::vector<StackFrame>> stack;
  // False where another tensor stands for the same execution, or for what a function call ran.
  bool is_counted = true;
};

}  // namespace trainrules
