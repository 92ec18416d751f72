#include "cli/config/flat_yaml.h"

#include <charconv>

namespace trainrules {
namespace {

size_t TakeNumber(std::string_view& flat) {
  size_t number = 0;
  const char* space = std::from_chars(flat.data(), flat.data() + flat.size(), number).ptr;
  flat.remove_prefix(static_cast<size_t>(space - flat.data()) + 1);
  return number;
}

Yaml TakeValue(std::string_view& flat, size_t file, Origins& origins) {
  const auto kind = static_cast<Yaml::Kind>(std::string_view("nslm").find(flat.front()));
  flat.remove_prefix(1);
  const size_t offset = TakeNumber(flat);
  const size_t size = TakeNumber(flat);
  const std::string_view text = flat.substr(0, kind == Yaml::Kind::kScalar ? size : 0);
  flat.remove_prefix(text.size());
  Yaml value{kind, origins.Add(file, offset, std::string(text))};
  if (kind == Yaml::Kind::kScalar) return value;
  value.children.reserve(size);
  while (value.children.size() < size) {
    SourceText key =
        kind == Yaml::Kind::kMap ? TakeValue(flat, file, origins).source : SourceText();
    value.children.push_back(TakeValue(flat, file, origins));
    value.children.back().key = std::move(key);
  }
  return value;
}

}  // namespace

Yaml UnflattenYaml(std::string_view flat, size_t file, Origins& origins) {
  return TakeValue(flat, file, origins);
}

}  // namespace trainrules
