#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace trainrules {

// A protocol buffer that is stored: its format's version is field 1, and field 15 is a checksum of
// all before it. Whatever has a sound seal can be parsed without further checks.
std::string Seal(uint32_t version, std::string_view fields);
// 0 if the seal is broken.
uint32_t SealedVersion(std::string_view bytes);

// Empty for a file that cannot be read.
std::string ReadOrNothing(const std::filesystem::path& path);

}  // namespace trainrules
