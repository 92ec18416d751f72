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

// `fallback` is the place of a null, which has none of its own.
std::string Flatten(const YAML::Node& node, const YAML::Mark& fallback) {
  if (node.IsNull()) return Head('n', fallback, 0);
  if (node.IsScalar()) return Head('s', node.Mark(), node.Scalar().size()) + node.Scalar();
  std::string flat = Head(node.IsMap() ? 'm' : 'l', node.Mark(), node.size());
  for (const auto& child : node) {
    if (!node.IsMap()) {
      flat += Flatten(child, node.Mark());
      continue;
    }
    if (child.first.Scalar() == "<<") throw YAML::Exception(child.first.Mark(), "a merge");
    flat += Flatten(child.first, node.Mark()) + Flatten(child.second, child.first.Mark());
  }
  return flat;
}

// Empty where the program's own parser is needed: to merge, or to show an error in its place.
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
