#pragma once

#include <string>
#include <vector>

#include "engine/language/source_text.h"

namespace trainrules {

struct Token {
  enum class Kind { kNumber, kDuration, kText, kWord, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  std::string text;   // Without quotes, for kText.
  double number = 0;  // Seconds, for kDuration.
  size_t offset = 0;
  size_t end = 0;
};

// Splits source.text[begin, end). The last token is kEnd. Throws LanguageError.
std::vector<Token> Tokenize(const SourceText& source, size_t begin, size_t end);

}  // namespace trainrules
