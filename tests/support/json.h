#pragma once

#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace trainrules::testing {

// A parsed JSON value. Asking for something that is not there throws, which fails the test.
class Json {
 public:
  // Refuses anything but strict JSON.
  static Json Parse(std::string_view text);
  static std::vector<Json> ParseLines(std::string_view text);

  const Json& operator[](const std::string& key) const;
  const Json& operator[](size_t index) const { return items_.at(index); }
  bool Has(const std::string& key) const { return members_.contains(key); }
  const std::vector<Json>& items() const { return items_; }
  size_t size() const { return items_.size(); }

  // A string's content; anything else as compact JSON: "null", "12", "[1,2]".
  const std::string& text() const { return text_; }
  // Takes the strings "NaN", "Infinity" and "-Infinity" too.
  double number() const { return std::stod(text_); }
  // The text of `key` in each item.
  std::vector<std::string> Pluck(const std::string& key) const;

  friend bool operator==(const Json& json, std::string_view text) { return json.text_ == text; }
  friend std::ostream& operator<<(std::ostream& out, const Json& json) { return out << json.text_; }

 private:
  template <typename Element>
  static Json From(Element element);

  std::string text_;
  std::vector<Json> items_;
  std::map<std::string, size_t> members_;
};

}  // namespace trainrules::testing
