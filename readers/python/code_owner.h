#pragma once

#include <cstdint>
#include <string_view>

namespace trainrules::python {

// Whose code a source file is, the most telling first. A stack is shown by its frames of the first
// kind that it has, since a trainer that is installed as a package has none of the user's.
enum class Owner : uint8_t { kUser, kLibrary, kFramework };

// TensorFlow, Keras and Python's own library are the framework.
Owner OwnerOf(std::string_view path);

}  // namespace trainrules::python
