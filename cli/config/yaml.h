#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "cli/config/origins.h"
#include "model/text.h"

namespace trainrules {

// A YAML value that knows its place. Every accessor throws LanguageError if it does not fit.
struct Yaml {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  SourceText source;  // The text of a scalar; for other kinds, only the place.
  SourceText key;     // If it is the value of a mapping's entry.
  std::vector<Yaml> children;

  [[noreturn]] void Fail(const std::string& message, std::string hint = "") const;

  const SourceText& Scalar() const;
  const std::string& Text() const { return Scalar().text; }
  bool Boolean() const;
  // A list's items. Any other value is a list of itself, and null an empty one.
  std::span<const Yaml> Items() const;
  std::vector<std::string> Texts() const;
  // A mapping's values, each with its key. Null has none.
  std::span<const Yaml> Entries() const;

  // Fails at the first key that is not listed, with the nearest one that is.
  void AllowKeys(const std::vector<std::string>& keys) const;
  const Yaml* Find(std::string_view name) const;
  const Yaml& Require(std::string_view name, std::string hint = "") const;

  template <typename Enum>
  Enum Choice(std::span<const std::string_view> names, const std::string& what) const {
    if (const auto chosen = EnumNamed<Enum>(names, Lowercase(Text()))) return *chosen;
    Fail("unknown " + what + " '" + Text() + "'", Suggest(Text(), {names.begin(), names.end()}));
  }
};

// Parses one document in UTF-8 or UTF-16. It refuses duplicate keys and merges `<<`.
Yaml ParseYaml(std::string name, std::string_view bytes, Origins& origins);

}  // namespace trainrules
