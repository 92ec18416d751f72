#pragma once

#include <filesystem>
#include <memory>

#include "readers/prometheus/range_query.h"
#include "readers/remote/remote_files.h"

// Each range query stands as one growing file, "prometheus://SERVER", which is then found, followed
// and merged into its run like any log.
namespace trainrules::prometheus {

class Feed;

RemoteFiles& Files();
// Returns the path for a source. It sends nothing.
std::filesystem::path AddQuery(RangeQuery query);
// Null for any other path.
std::shared_ptr<Feed> FeedAt(const std::filesystem::path& path);
bool IsFollowed(const std::filesystem::path& path);

}  // namespace trainrules::prometheus
