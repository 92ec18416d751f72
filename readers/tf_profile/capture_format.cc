#include "readers/tf_profile/capture_format.h"

#include <algorithm>
#include <array>
#include <set>

#include "readers/io/files.h"
#include "readers/io/gzip.h"
#include "readers/profiles/run_folder.h"
#include "readers/tf_profile/capture_reader.h"
#include "readers/tf_profile/event_files.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;
using tf_profile::CaptureFiles;
using tf_profile::Summaries;
using Events = CaptureFiles::Events;

// The fullest first.
constexpr auto kEventFiles =
    std::to_array<std::pair<std::string_view, Events>>({{".xplane.pb", Events::kXSpace},
                                                        {".trace.json.gz", Events::kJson},
                                                        {".trace.json", Events::kJson},
                                                        {".trace", Events::kBinary}});
constexpr auto kSummaryFiles = std::to_array<std::pair<std::string_view, Summaries::File>>(
    {{".input_pipeline.pb", Summaries::File::kInputPipeline},
     {".overview_page.pb", Summaries::File::kOverviewPage},
     {".tensorflow_stats.pb", Summaries::File::kOperations},
     {".kernel_stats.pb", Summaries::File::kKernels}});

// Unlike PyTorch's, it starts by naming its processes after planes.
bool StartsLikeJsonTrace(std::string_view head) {
  const auto has = [&](std::string_view text) { return head.find(text) != std::string_view::npos; };
  return head.starts_with('{') && has("\"traceEvents\"") && has("\"process_name\"") &&
         (has("/host:CPU\"") || has("/device:GPU:") || has("/device:TPU:")) && !has("\"cat\"");
}

Events EventsIn(Candidate& file) {
  const std::string name = file.path().filename();
  if (name.ends_with(".xplane.pb")) return Events::kXSpace;
  if (name.ends_with(".trace")) {
    return tf_profile::StartsLikeBinaryTrace(file.head()) ? Events::kBinary : Events::kNone;
  }
  if (tf_profile::StartsLikeXSpace(file.head())) return Events::kXSpace;
  return StartsLikeJsonTrace(file.head()) ? Events::kJson : Events::kNone;
}

// A host's name can hold dots. Empty for a name without one of the endings.
template <typename Endings>
std::string HostIn(const std::string& name, const Endings& endings) {
  for (const auto& [ending, kind] : endings) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return "";
}

bool IsGzipped(const fs::path& path) {
  try {
    return StartsLikeGzip(LocalStorage().Open(path)->ReadString(0, 3));
  } catch (const ReadError&) {
    return false;  // The reader meets it again, and reports it.
  }
}

CaptureFiles FilesOfHost(const fs::path& folder, const std::string& host) {
  CaptureFiles files{.host = host};
  for (const auto& [ending, events] : kEventFiles) {
    const fs::path path = folder / (host + std::string(ending));
    if (!files.path.empty() || !IsFile(path)) continue;
    files.path = path;
    files.events = events;
  }
  for (const auto& [ending, kind] : kSummaryFiles) {
    const fs::path path = folder / (host + std::string(ending));
    if (!IsFile(path)) continue;
    if (files.path.empty()) files.path = path;
    files.summaries.emplace_back(kind, path);
  }
  return files;
}

// JAX writes the same events once more, for Perfetto's viewer.
bool IsCopyForViewer(const fs::path& path) {
  if (path.filename() != "perfetto_trace.json.gz") return false;
  return std::ranges::any_of(EntriesOf(NormalPath(path).parent_path()), [](const fs::path& entry) {
    return entry.native().ends_with(".xplane.pb");
  });
}

class TensorFlowProfileFormat : public Format {
 public:
  std::string_view name() const override { return "tf-profile"; }
  std::string_view description() const override {
    return "a profile of TensorFlow or JAX (HOST.xplane.pb, or the older files)";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string name = file.path().filename();
    const fs::path folder = file.path().parent_path();
    if (name.ends_with(".memory_profile.json.gz"))
      return Claim::Skipped("made for TensorBoard's viewer");
    if (!file.named() && IsCopyForViewer(file.path()))
      return Claim::Skipped("a copy of the xplane file");
    const Events events = EventsIn(file);
    std::string host = HostIn(name, kSummaryFiles);
    if (host.empty()) {
      host = HostIn(name, kEventFiles);
      const bool beside_xplane = !host.empty() && IsFile(folder / (host + ".xplane.pb"));
      if (events == Events::kNone && !beside_xplane) return std::nullopt;
    }
    CaptureFiles files = host.empty() ? CaptureFiles() : FilesOfHost(folder, host);
    if (files.path.empty())
      files = {file.path(), events, false, {}, name.substr(0, name.find('.'))};

    // A file that the user names stands for its capture, and any other leaves it to the fullest.
    const bool is_fullest = files.path.filename() == name;
    if ((!is_fullest && !file.named()) || !claimed_.insert(NormalPath(files.path)).second) {
      return Claim();
    }
    files.needs_gunzip = !is_fullest && IsGzipped(files.path);
    return Claim{.open =
                     [files](const ReadContext& context, const Origin& origin) {
                       return tf_profile::ReadCapture(files, context, origin);
                     },
                 .source = files.path,
                 .folder = profiles::RunFolderOf(file)};
  }

 private:
  std::set<fs::path> claimed_;
};

}  // namespace

std::unique_ptr<Format> MakeTensorFlowProfileFormat() {
  return std::make_unique<TensorFlowProfileFormat>();
}

}  // namespace trainrules
