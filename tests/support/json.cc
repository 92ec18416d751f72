#include "tests/support/json.h"

#include <simdjson.h>

#include <stdexcept>

namespace trainrules::testing {

template <typename Element>
Json Json::From(Element element) {
  Json json;
  json.text_ =
      element.is_string() ? std::string(std::string_view(element)) : simdjson::minify(element);
  if (element.is_array()) {
    const simdjson::dom::array items = element;
    for (const Element item : items) json.items_.push_back(From(item));
  } else if (element.is_object()) {
    const simdjson::dom::object members = element;
    for (const auto [key, value] : members) {
      json.members_.emplace(key, json.items_.size());
      json.items_.push_back(From(value));
    }
  }
  return json;
}

Json Json::Parse(std::string_view text) {
  simdjson::dom::parser parser;
  return From<simdjson::dom::element>(parser.parse(simdjson::padded_string(text)));
}

std::vector<Json> Json::ParseLines(std::string_view text) {
  std::vector<Json> lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    lines.push_back(Parse(text.substr(0, end)));
    text.remove_prefix(end + 1);
  }
  return lines;
}

const Json& Json::operator[](const std::string& key) const {
  if (!Has(key)) throw std::out_of_range("no key '" + key + "' in " + text_);
  return items_[members_.at(key)];
}

std::vector<std::string> Json::Pluck(const std::string& key) const {
  std::vector<std::string> texts;
  texts.reserve(items_.size());
  for (const Json& item : items_) texts.push_back(item[key].text());
  return texts;
}

}  // namespace trainrules::testing
