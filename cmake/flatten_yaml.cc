// Run by the build: parses the built-in YAML, which would otherwise be most of the program's
// start-up, and writes the definition that cli/config/flat_yaml.h declares.
//
// Usage: flatten_yaml OUTPUT FOLDER FILE...

#include <yaml-cpp/yaml.h>

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

std::string Head(char kind, const YAML::Mark& mark, size_t size) {
  return kind + std::to_string(mark.pos) + ' ' + std::to_string(size) + ' ';
}

using Entry = std::pair<YAML::Node, YAML::Node>;

// A mapping's own entries, and then those of its `<<` that it does not override.
std::vector<Entry> EntriesOf(const YAML::Node& map) {
  std::vector<Entry> entries;
  for (const auto& entry : map) {
    if (entry.first.Scalar() != "<<") entries.emplace_back(entry.first, entry.second);
  }
  const YAML::Node merged = map["<<"];
  if (!merged) return entries;
  if (!merged.IsMap()) throw YAML::Exception(merged.Mark(), "a merge of several");
  for (const Entry& entry : EntriesOf(merged)) {
    if (!map[entry.first.Scalar()]) entries.push_back(entry);
  }
  return entries;
}

// `fallback` is the place of a null, which has none of its own.
std::string Flatten(const YAML::Node& node, const YAML::Mark& fallback) {
  if (node.IsNull()) return Head('n', fallback, 0);
  if (node.IsScalar()) return Head('s', node.Mark(), node.Scalar().size()) + node.Scalar();
  if (node.IsSequence()) {
    std::string flat = Head('l', node.Mark(), node.size());
    for (const YAML::Node& item : node) flat += Flatten(item, node.Mark());
    return flat;
  }
  const std::vector<Entry> entries = EntriesOf(node);
  std::string flat = Head('m', node.Mark(), entries.size());
  for (const auto& [key, value] : entries) {
    flat += Flatten(key, node.Mark()) + Flatten(value, key.Mark());
  }
  return flat;
}

// Empty where the program's own parser is needed: to merge several, or to show an error in its
// place.
std::string FlattenFile(const std::string& path) {
  try {
    return Flatten(YAML::LoadFile(path), {});
  } catch (const YAML::Exception&) {
    return "";
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 3) {
    std::cerr << "usage: flatten_yaml OUTPUT FOLDER FILE...\n";
    return 2;
  }
  std::ofstream out(words[0], std::ios::binary);
  out << "#include \"cli/config/flat_yaml.h\"\n\n"
         "std::span<const trainrules::EmbeddedFile> trainrules::FlattenedFiles() {\n"
         "  static constexpr EmbeddedFile kFiles[] = {\n";
  for (size_t i = 2; i < words.size(); ++i) {
    out << "      {\"" << words[i] << "\", R\"flat(" << FlattenFile(words[1] + "/" + words[i])
        << ")flat\"},\n";
  }
  out << "  };\n  return kFiles;\n}\n";
  return out.flush() ? 0 : 1;
}
