#include "readers/python/code_owner.h"

#include <algorithm>

#include "model/text.h"

namespace trainrules::python {

Owner OwnerOf(std::string_view path) {
  std::string rooted = "/" + Lowercase(path);
  std::ranges::replace(rooted, '\\', '/');
  const auto has_any = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts,
                               [&](auto part) { return rooted.find(part) != std::string::npos; });
  };
  if (has_any({"-packages/tensorflow/", "-packages/tensorflow_core/", "-packages/keras/",
               "-packages/tf_keras/", "/tensorflow/python/", "/__autograph_generated_file",
               "/<frozen "})) {
    return Owner::kFramework;
  }
  if (has_any({"/site-packages/", "/dist-packages/"})) return Owner::kLibrary;
  return has_any({"/lib/python3", "/lib64/python3"}) ? Owner::kFramework : Owner::kUser;
}

}  // namespace trainrules::python
