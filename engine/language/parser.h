#pragma once

#include <string>
#include <vector>

#include "engine/language/source_text.h"

namespace trainrules {

struct Syntax {
  enum class Kind {
    kNumber,
    kDuration,  // `number` seconds.
    kText,
    kName,
    kMember,  // `text` of the joined series named by the one child.
    kList,
    kUnary,  // `text` is the operator.
    kBinary,
    kUnit,    // "200 steps": `text` is the unit.
    kFirst,   // "first 20".
    kAcross,  // "l2 across layers": `text` is the scope.
    kCall,
    kNamedArgument,
  };

  Kind kind = Kind::kNumber;
  std::string text;
  double number = 0;
  std::vector<Syntax> children;
  size_t origin = 0;
  size_t offset = 0;  // Of the operator or name, for errors.
  size_t begin = 0;   // Of the whole expression.
  size_t end = 0;

  [[noreturn]] void Fail(const std::string& message, std::string hint = "") const {
    throw LanguageError(origin, offset, message, std::move(hint));
  }
};

// Parses source.text[begin, end) as one expression. Throws LanguageError.
Syntax Parse(const SourceText& source, size_t begin = 0, size_t end = std::string::npos);

// Words of the grammar, which cannot be names.
bool IsKeyword(std::string_view word);

}  // namespace trainrules
