#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Paths that name something on a server, such as "s3://bucket/key". They travel as ordinary paths.
namespace trainrules {

inline constexpr std::string_view kS3Scheme = "s3";
inline constexpr std::string_view kPrometheusScheme = "prometheus";

// Empty for a local path. One slash after the colon is enough, as joining a path's parts gives.
std::string_view SchemeOf(const std::filesystem::path& path);
inline bool IsRemote(const std::filesystem::path& path) { return !SchemeOf(path).empty(); }

// lexically_normal(), but a scheme keeps its two slashes.
std::filesystem::path NormalForm(const std::filesystem::path& path);
// What `text` means in a config that lies in `folder`.
std::filesystem::path ResolvePath(const std::filesystem::path& folder, const std::string& text);

}  // namespace trainrules
