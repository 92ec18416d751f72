#include "readers/remote/remote_files.h"

#include <array>

#include "readers/prometheus/feed_files.h"
#include "readers/remote/paths.h"
#include "readers/remote/retry.h"
#include "readers/s3/s3_files.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

struct Scheme {
  std::string_view name;
  RemoteFiles& (*files)();
};

constexpr auto kSchemes =
    std::to_array<Scheme>({{kS3Scheme, s3::Files}, {kPrometheusScheme, prometheus::Files}});

}  // namespace

RemoteFiles* RemoteFilesOf(const fs::path& path) {
  const std::string_view name = SchemeOf(path);
  for (const Scheme& scheme : kSchemes) {
    if (scheme.name == name) return &scheme.files();
  }
  return nullptr;
}

void FollowRemoteRoots(const std::vector<std::string>& roots) {
  for (const Scheme& scheme : kSchemes) {
    std::vector<fs::path> own;
    for (const std::string& root : roots) {
      if (SchemeOf(root) == scheme.name) own.emplace_back(root);
    }
    if (!own.empty()) WaitOutOutages();
    scheme.files().Follow(own);
  }
}

void LookAgainAtRemoteRoots() {
  for (const Scheme& scheme : kSchemes) scheme.files().LookAgain();
}

void CheckRemoteRoots() {
  for (const Scheme& scheme : kSchemes) {
    if (const std::string refusal = scheme.files().Refusal(); !refusal.empty())
      FailForGood(refusal);
  }
}

}  // namespace trainrules
