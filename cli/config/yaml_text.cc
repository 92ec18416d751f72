#include "cli/config/yaml_text.h"

#include <algorithm>

#include "model/text.h"
#include "outputs/json_writer.h"
#include "outputs/terminal.h"

namespace trainrules {

std::string YamlScalar(const std::string& text) {
  const auto is_plain = [](char c) {
    return IsLetter(c) || IsDigit(c) || std::string_view("_./-").find(c) != std::string_view::npos;
  };
  if (!text.empty() && text != "-" && Lowercase(text) != "null" &&
      std::ranges::all_of(text, is_plain)) {
    return text;
  }
  if (Printable(text) != text) {
    JsonWriter json(JsonWriter::Layout::kIndented);
    json.String(text);
    return std::string(Trim(json.Take()));
  }
  // Single quotes keep the backslashes of a regular expression readable.
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

std::string YamlComment(std::string_view text, std::string_view first, std::string_view others) {
  std::string comment(first);
  for (const char c : Terminal{.width = 100 - others.size()}.Wrap(text, 0)) {
    comment += c;
    if (c == '\n') comment += others;
  }
  return comment + "\n";
}

std::string YamlList(std::vector<std::string> texts) {
  for (std::string& text : texts) text = YamlScalar(text);
  return "[" + Join(texts, ", ") + "]";
}

std::string YamlEntry(const Parameter& parameter) {
  std::vector<std::string> values;
  std::ranges::transform(parameter.values, std::back_inserter(values), &SourceText::text);
  return parameter.name.text + ": " +
         (parameter.is_list ? YamlList(values) : YamlScalar(values.at(0)));
}

}  // namespace trainrules
