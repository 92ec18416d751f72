#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/language/compiler.h"

namespace trainrules {

// Text with placeholders: "{name}: norm {l2:.3g}". Each is an expression and an optional format.
// All are resolved and checked when it is compiled, so rendering cannot fail.
class Message {
 public:
  Message() = default;
  // Throws LanguageError.
  Message(const SourceText& source, Compiler& compiler);

  // The nodes that Render asks for.
  std::vector<NodeId> Inputs() const;
  std::string Render(const Program& program, const Sample& sample,
                     const std::function<double(NodeId)>& value_of) const;

 private:
  struct Part {
    std::string text;  // Comes before the placeholder.
    Term term;
    std::string format;
  };

  std::vector<Part> parts_;
  std::string tail_;
};

}  // namespace trainrules
