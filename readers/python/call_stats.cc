#include "readers/python/call_stats.h"

#include <fmt/core.h>

namespace trainrules::python {

std::string FunctionName(std::string_view file, int64_t line, std::string_view function) {
  const bool is_built_in = file.empty() || file == "~" || file == "<built-in>";
  return is_built_in ? std::string(function) : fmt::format("{}({}): {}", file, line, function);
}

}  // namespace trainrules::python
