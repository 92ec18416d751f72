#pragma once

#include <deque>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/language/source_text.h"

namespace trainrules {

// A wrong command line or config. The message is complete, ready for the user.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Remembers where each piece of a config came from, to show errors in their place.
class Origins {
 public:
  // Returns the file's number.
  size_t AddFile(std::string name, std::string text);
  const std::string& TextOf(size_t file) const { return files_[file].text; }

  // `value` is what the YAML at `offset` means, after quotes, escapes and folding.
  SourceText Add(size_t file, size_t offset, std::string value);

  // "file:line:column: kind: message", the line with a caret under the place, and the hint.
  std::string Describe(const LanguageError& error, std::string_view kind = "error") const;

 private:
  struct File {
    std::string name;
    std::string text;
  };

  struct Origin {
    size_t file = 0;
    size_t offset = 0;
    std::string value;
  };

  std::deque<File> files_ = {{"<built-in>", ""}};
  std::vector<Origin> origins_ = {{}};  // Origin 0 is text that the program made up.
};

}  // namespace trainrules
