#pragma once

#include <filesystem>
#include <vector>

// What readers ask about a path, be it local or remote. They use these in place of std::filesystem.
// What cannot be looked at counts as absent, but a server's outage throws RemoteError.
namespace trainrules {

bool Exists(const std::filesystem::path& path);
bool IsFile(const std::filesystem::path& path);
bool IsFolder(const std::filesystem::path& path);
// `folder` joined with each name in it, sorted. An empty path is the current folder.
std::vector<std::filesystem::path> EntriesOf(const std::filesystem::path& folder);

}  // namespace trainrules
