#include "cli/config/yaml.h"

#include <algorithm>

namespace trainrules {
namespace {

std::string Subject(const Yaml& value) {
  return value.key.text.empty() ? "this" : "'" + value.key.text + "'";
}

}  // namespace

void Yaml::Fail(const std::string& message, std::string hint) const {
  throw LanguageError(source.origin, 0, message, std::move(hint));
}

const SourceText& Yaml::Scalar() const {
  if (kind == Kind::kNull) Fail(Subject(*this) + " needs a value");
  if (kind != Kind::kScalar) {
    Fail(Subject(*this) + " takes a single value, not a " +
             (kind == Kind::kMap ? "mapping" : "list"),
         "put text that starts with { or [ in quotes");
  }
  return source;
}

bool Yaml::Boolean() const {
  const std::string text = Lowercase(Text());
  if (text == "true" || text == "yes" || text == "on") return true;
  if (text == "false" || text == "no" || text == "off") return false;
  Fail(Subject(*this) + " takes true or false");
}

std::span<const Yaml> Yaml::Items() const {
  if (kind == Kind::kList || kind == Kind::kNull) return children;
  return {this, 1};
}

std::vector<std::string> Yaml::Texts() const {
  if (Items().empty()) Fail(Subject(*this) + " needs at least one value");
  std::vector<std::string> texts;
  for (const Yaml& item : Items()) texts.push_back(item.Text());
  return texts;
}

std::span<const Yaml> Yaml::Entries() const {
  if (kind != Kind::kMap && kind != Kind::kNull) {
    Fail(Subject(*this) + " must be a mapping", "write 'key: value', with a space after the colon");
  }
  return children;
}

void Yaml::AllowKeys(const std::vector<std::string>& keys) const {
  for (const Yaml& entry : Entries()) {
    if (std::ranges::find(keys, entry.key.text) != keys.end()) continue;
    throw LanguageError(entry.key.origin, 0, "unknown key '" + entry.key.text + "'",
                        Suggest(entry.key.text, keys));
  }
}

const Yaml* Yaml::Find(std::string_view name) const {
  for (const Yaml& entry : Entries()) {
    if (entry.key.text == name) return &entry;
  }
  return nullptr;
}

const Yaml& Yaml::Require(std::string_view name, std::string hint) const {
  const Yaml* entry = Find(name);
  if (entry == nullptr) Fail("'" + std::string(name) + "' is missing here", std::move(hint));
  return *entry;
}

}  // namespace trainrules
