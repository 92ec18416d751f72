#include "readers/profiles/run_folder.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace trainrules::profiles {
namespace {

namespace fs = std::filesystem;

// How many levels, from this one up, are a profiler's own.
int LevelsOfProfiler(const fs::path& folder) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"profile", "profiles", "profiler", "profiling", "profiler?output", "profile?trace",
       "profile?traces", "trace", "traces", "torch?profiler", "iteration_*"});
  const fs::path parent = folder.parent_path();
  if (parent.filename() == "profile" && parent.parent_path().filename() == "plugins") return 3;
  // smdebug's framework/tensorflow/detailed_profiling/HOUR/STEP.
  if (parent.parent_path().filename() == "detailed_profiling") return 5;
  // The rest of smdebug's profiler.
  for (const std::string_view below :
       {"framework/*/c?rofile/*/*", "framework/*/pyinstrument/*/*", "framework/*/cProfile/*",
        "framework/pevents/*", "system/incremental/*", "system/incremental", "framework"}) {
    const auto levels = static_cast<int>(std::ranges::count(below, '/')) + 1;
    fs::path root = folder;
    for (int i = 0; i < levels; ++i) root = root.parent_path();
    if (GlobMatches(below, folder.lexically_relative(root).native())) return levels;
  }
  const std::string name = Lowercase(folder.filename().native());
  const auto fits = [&](std::string_view pattern) { return GlobMatches(pattern, name); };
  return std::ranges::any_of(kNames, fits) ? 1 : 0;
}

}  // namespace

fs::path RunFolderOf(const Candidate& file) {
  const fs::path source = NormalPath(file.source().path);
  fs::path folder = file.absolute().parent_path();
  for (int levels = 0; source != file.absolute() && folder != source; --levels) {
    if (levels == 0) levels = LevelsOfProfiler(folder);
    if (levels == 0 || !folder.has_filename()) break;
    folder = folder.parent_path();
  }
  return folder;
}

}  // namespace trainrules::profiles
