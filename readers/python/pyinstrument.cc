#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "readers/io/storage.h"
#include "readers/profiles/json_scanner.h"
#include "readers/python/call_stats.h"
#include "readers/text/number.h"

namespace trainrules::python {
namespace {

using profiles::JsonScanner;
using profiles::JsonValue;

struct Frame {
  std::string function;
  std::string file;
  int64_t line = 0;
  double us = 0;  // With its children's.
  std::vector<Frame> children;
};

bool ParseFrame(JsonScanner& scanner, int depth, Frame& frame) {
  constexpr int kDeepest = 1000;  // Python's own limit on recursion.
  if (depth > kDeepest) throw ReadError("a stack is over 1,000 frames deep");
  return scanner.Object([&](std::string_view key) {
    if (key == "children" && scanner.Peek() == '[') {
      return scanner.Array(
          [&] { return ParseFrame(scanner, depth + 1, frame.children.emplace_back()); });
    }
    JsonValue value;
    if (!scanner.Value(value)) return false;
    const bool is_text = value.kind != JsonValue::Kind::kPlain;
    if (key == "function" && is_text) frame.function = value.Decoded();
    if (key == "file_path" && is_text) frame.file = value.Decoded();
    if (key == "line_no") frame.line = value.Integer().value_or(0);
    if (key == "time") {
      const double seconds = PlainNumber(value.text);
      frame.us = IsFinite(seconds) ? seconds * 1e6 : 0;
    }
    return true;
  });
}

struct Function {
  double total_us = 0;
  double self_us = 0;
  int open = 0;  // Its frames on the stack. Only the outermost adds to the total.
};

void AddUp(const Frame& frame, std::map<std::string, Function>& functions) {
  Function& function = functions[FunctionName(frame.file, frame.line, frame.function)];
  if (function.open++ == 0) function.total_us += frame.us;
  double own = frame.us;
  for (const Frame& child : frame.children) {
    if (child.function == "[self]") continue;
    own -= child.us;
    AddUp(child, functions);
  }
  function.self_us += std::max(own, 0.0);
  --function.open;
}

}  // namespace

bool StartsLikePyinstrument(std::string_view head) {
  JsonScanner scanner(head, JsonScanner::Quotes::kEscaped);
  bool found = false;
  scanner.Object([&](std::string_view key) {
    JsonValue value;
    found = key == "root_frame";
    return !found && scanner.Value(value);
  });
  return found && head.find("\"sample_count\"") != std::string_view::npos;
}

std::vector<Cost> ParsePyinstrument(std::string_view text) {
  JsonScanner scanner(text, JsonScanner::Quotes::kEscaped);
  std::optional<Frame> root;  // Null in a session too short for a sample.
  const bool is_whole = scanner.Object([&](std::string_view key) {
    JsonValue value;
    return key == "root_frame" && scanner.Peek() == '{' ? ParseFrame(scanner, 0, root.emplace())
                                                        : scanner.Value(value);
  });
  if (!is_whole) {
    throw ReadError(fmt::format("pyinstrument's JSON {} at offset {}",
                                scanner.starved() ? "is cut off" : "breaks",
                                scanner.position() - text.data()));
  }
  std::map<std::string, Function> functions;
  if (root) AddUp(*root, functions);
  std::vector<Cost> costs;
  costs.reserve(functions.size());
  for (const auto& [name, one] : functions) {
    costs.push_back({.name = name, .total_us = one.total_us, .self_us = one.self_us});
  }
  return costs;
}

}  // namespace trainrules::python
