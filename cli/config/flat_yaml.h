#pragma once

#include "cli/config/embedded.h"
#include "cli/config/yaml.h"

// The built-in YAML as the build has parsed it. A value is a letter for its kind (n, s, l or m),
// its offset in the file, a space, its size and a space. Then come a scalar's bytes, a list's
// items, or a mapping's keys and values in turn.
namespace trainrules {

// The paths of EmbeddedFiles. A text is empty where the file has to be parsed.
std::span<const EmbeddedFile> FlattenedFiles();

// What ParseYaml gives for the text of the file of this number in `origins`.
Yaml UnflattenYaml(std::string_view flat, size_t file, Origins& origins);

}  // namespace trainrules
