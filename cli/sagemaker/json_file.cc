// A YAML parser would read most JSON, but not the escaped surrogate pairs that Python writes.

#include "cli/sagemaker/json_file.h"

#include <simdjson.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <set>
#include <system_error>

#include "outputs/terminal.h"
#include "readers/text/encoding.h"

namespace trainrules::sagemaker {
namespace {

namespace json = simdjson::ondemand;

// As a stream, since the file may be a pipe from the AWS command line.
std::string ReadBytes(const std::string& path) {
  constexpr std::streamsize kLargest = 1 << 20;
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::istream& input = path == "-" ? std::cin : file;
  std::string bytes(kLargest + 1, '\0');
  if (!input || input.read(bytes.data(), kLargest + 1).bad()) {
    throw UsageError(Printable(path) + ": error: " + std::generic_category().message(errno));
  }
  if (input.gcount() > kLargest) {
    throw UsageError(Printable(path) + ": error: a job's JSON is at most 1 MiB");
  }
  bytes.resize(static_cast<size_t>(input.gcount()));
  return bytes;
}

class Converter {
 public:
  Converter(size_t file, Origins& origins)
      : file_(file), origins_(origins), text_(origins.TextOf(file)), place_(text_.data()) {}

  Yaml Run() {
    if (!Trim(text_).starts_with('{')) Fail("expected a JSON object");
    json::parser parser;
    json::document document;
    if (const auto error = parser.iterate(text_).get(document)) FailInvalid(error);
    try {
      Yaml root = Convert(document.get_value(), 0);
      if (MoveTo(document)) Fail("more follows the JSON object");
      return root;
    } catch (const simdjson::simdjson_error& error) {
      MoveTo(document);
      FailInvalid(error.error());
    }
  }

 private:
  // False at the end of the text.
  bool MoveTo(json::document& document) {
    return document.current_location().get(place_) == simdjson::SUCCESS;
  }

  SourceText Here(std::string_view value = "") {
    return origins_.Add(file_, static_cast<size_t>(place_ - text_.data()), std::string(value));
  }

  [[noreturn]] void Fail(const std::string& message) {
    throw LanguageError(Here().origin, 0, message);
  }

  [[noreturn]] void FailInvalid(simdjson::error_code error) {
    Fail(std::string("not valid JSON: ") + simdjson::error_message(error));
  }

  Yaml Convert(json::value value, int depth) {
    constexpr int kDeepest = 32;
    const std::string_view token = Trim(value.raw_json_token());
    place_ = token.data();
    if (depth > kDeepest) Fail("the JSON is nested over 32 deep");
    const json::json_type type = value.type();
    if (type == json::json_type::object) return ConvertObject(value.get_object(), depth);
    if (type == json::json_type::array) {
      Yaml list{Yaml::Kind::kList, Here()};
      for (auto item : value.get_array()) list.children.push_back(Convert(item.value(), depth + 1));
      return list;
    }
    if (type == json::json_type::string) return {Yaml::Kind::kScalar, Here(value.get_string())};
    if (token == "null") return {Yaml::Kind::kNull, Here()};
    if (token != "true" && token != "false") value.get_double().value();
    return {Yaml::Kind::kScalar, Here(token)};
  }

  Yaml ConvertObject(json::object object, int depth) {
    Yaml map{Yaml::Kind::kMap, Here()};
    std::set<std::string> keys;
    for (auto entry : object) {
      place_ = entry.key().value().raw();
      const SourceText key = Here(entry.unescaped_key());
      if (!keys.insert(key.text).second) Fail("the key '" + key.text + "' is given twice");
      map.children.emplace_back(Convert(entry.value(), depth + 1)).key = key;
    }
    return map;
  }

  size_t file_;
  Origins& origins_;
  simdjson::padded_string text_;
  const char* place_;
};

}  // namespace

Yaml ReadJsonFile(const std::string& path, Origins& origins) {
  return Converter(origins.AddFile(path, DecodeText(ReadBytes(path))), origins).Run();
}

}  // namespace trainrules::sagemaker
