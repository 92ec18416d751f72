#pragma once

#include <filesystem>
#include <string_view>

namespace trainrules {

// Writes a file that the user asked for, and the folders on the way. A regular file is never left
// half written. Throws std::runtime_error, whose text names the file.
void WriteResultFile(const std::filesystem::path& path, std::string_view bytes);
void AppendToResultFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace trainrules
