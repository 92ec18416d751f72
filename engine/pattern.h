#pragma once

#include <memory>
#include <string>

#include "engine/language/source_text.h"

namespace trainrules {

// A regular expression in Perl syntax. Copies share the compiled form.
class Pattern {
 public:
  // Throws LanguageError.
  explicit Pattern(SourceText source);

  // Whether it matches anywhere in `text`. Throws LanguageError if matching runs away.
  bool FoundIn(const std::string& text) const;
  const std::string& text() const { return source_.text; }

 private:
  struct Compiled;

  SourceText source_;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace trainrules
