#pragma once

#include <filesystem>
#include <string_view>

namespace trainrules {

// Leaves the old content or the new one, whenever the process is killed. It creates the folders on
// the way. Throws std::system_error.
void ReplaceFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace trainrules
