#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace trainrules {

// A piece of a rule as its author wrote it.
struct SourceText {
  std::string text;
  // Opaque here. Whoever read the rule uses it to turn an error into a file, line and column.
  size_t origin = 0;
};

class LanguageError : public std::runtime_error {
 public:
  LanguageError(size_t origin, size_t offset, const std::string& message, std::string hint = "")
      : std::runtime_error(message), origin(origin), offset(offset), hint(std::move(hint)) {}

  size_t origin;
  size_t offset;  // Into the text.
  std::string hint;
};

}  // namespace trainrules
