#pragma once

#include <span>
#include <string_view>

// What the build compiles into the binary. cmake/embed.cmake writes the definitions.
namespace trainrules {

struct EmbeddedFile {
  std::string_view path;  // Below rules/.
  std::string_view text;
};

std::span<const EmbeddedFile> EmbeddedFiles();
std::string_view Version();

}  // namespace trainrules
