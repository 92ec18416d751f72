#include "engine/pattern.h"

#include <boost/regex.hpp>

namespace trainrules {

struct Pattern::Compiled {
  boost::regex regex;
};

Pattern::Pattern(SourceText source) : source_(std::move(source)) {
  try {
    compiled_ = std::make_shared<Compiled>(Compiled{boost::regex(source_.text)});
  } catch (const boost::regex_error& error) {
    const std::string cause = error.what();
    throw LanguageError(source_.origin, static_cast<size_t>(error.position()),
                        "not a regular expression: " + cause.substr(0, cause.find("  ")),
                        "for a pattern such as \"*attn*\", use 'name'");
  }
}

bool Pattern::FoundIn(const std::string& text) const {
  try {
    return boost::regex_search(text, compiled_->regex);
  } catch (const std::runtime_error&) {
    throw LanguageError(source_.origin, 0, "this pattern takes too long to match '" + text + "'",
                        "avoid a repeat inside a repeat, such as (a*)*");
  }
}

}  // namespace trainrules
