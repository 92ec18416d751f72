#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The small text files of /proc and cgroups, any of which may be missing or vanish.
namespace trainrules::kernel {

// Empty if it cannot be read.
std::string Read(const std::filesystem::path& path);

// The parts between separators, without empty ones.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators);

// The number that `text` starts with, after any spaces.
std::optional<double> Number(std::string_view text);
// The number on the line that starts with the word `key`: "anon 4096", "MemTotal: 16 kB".
std::optional<double> Field(std::string_view text, std::string_view key);

}  // namespace trainrules::kernel
