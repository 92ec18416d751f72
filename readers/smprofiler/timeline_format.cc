#include "readers/smprofiler/timeline_format.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "model/text.h"
#include "readers/profiles/run_folder.h"
#include "readers/smprofiler/timeline_events.h"

namespace trainrules {
namespace {

constexpr std::array<std::string_view, 4> kKinds = {"_pythontimeline.json", "_model_timeline.json",
                                                    "_horovod_timeline.json",
                                                    "_smdataparallel_timeline.json"};

// Of [END_]NODE_KIND.json, where NODE is RANK-HOST and has no underscore.
std::optional<std::string> NodeInName(const std::string& name) {
  for (const std::string_view kind : kKinds) {
    const size_t end = name.rfind(kind);
    if (end == std::string::npos || end == 0) continue;
    const size_t start = name.rfind('_', end - 1) + 1;
    std::string node = name.substr(start, end - start);
    if (!node.empty() && IsDigit(node[0]) && node.find('-') != std::string::npos) return node;
  }
  return std::nullopt;
}

bool StartsLikeTimeline(std::string_view head) {
  const auto has = [&](std::string_view text) { return head.find(text) != std::string_view::npos; };
  return Trim(head).starts_with('[') && has("\"ph\"") &&
         (has("\"start_time_since_epoch_in_micros\"") || has("\"CYCLE_START\"") ||
          has("\"NEGOTIATE_"));
}

// smdebug closes its open timeline by renaming it, and starts another under the old name. Reading
// it only once it has stopped growing keeps its events from counting twice.
class OnceComplete : public Reader {
 public:
  OnceComplete(std::filesystem::path path, const Storage& storage, std::unique_ptr<Reader> reader)
      : path_(std::move(path)), storage_(storage), reader_(std::move(reader)) {}

  Progress Read(uint64_t budget, Batch& batch) override {
    return storage_.Open(path_)->complete() ? reader_->Read(budget, batch) : Progress::kWaiting;
  }

 private:
  std::filesystem::path path_;
  const Storage& storage_;
  std::unique_ptr<Reader> reader_;
};

class TimelineFormat : public Format {
 public:
  std::string_view name() const override { return "timeline"; }
  std::string_view description() const override {
    return "timelines of SageMaker Debugger (framework/pevents/) and Horovod";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string name = file.path().filename();
    const bool is_open = name.ends_with(".json.tmp");
    const std::optional<std::string> named = NodeInName(name);
    if (!(named && (is_open || name.ends_with(".json"))) && !StartsLikeTimeline(file.head())) {
      return std::nullopt;
    }
    const std::string node = named.value_or("0");
    const std::string host = node.substr(node.find('-') + 1);
    Claim claim{.source = file.path(), .folder = profiles::RunFolderOf(file)};
    std::shared_ptr<std::set<std::string>>& nodes = nodes_[{claim.folder, host}];
    if (!nodes) nodes = std::make_shared<std::set<std::string>>();
    if (name.find(kKinds[0]) != std::string::npos) nodes->insert(node);

    claim.open = [path = file.path(), node, host, nodes, is_open](
                     const ReadContext& context, const Origin& origin) -> std::unique_ptr<Reader> {
      const bool is_first = nodes->empty() || *nodes->begin() == node;
      smprofiler::Node writer{origin.worker.empty() || node != "0" ? node : origin.worker, host,
                              is_first ? std::max<size_t>(nodes->size(), 1) : 0};
      auto reader = profiles::ReadChromeTrace(
          path, context.storage,
          smprofiler::MakeTimelineHandler(path, std::move(writer), context.series));
      if (!is_open) return reader;
      return std::make_unique<OnceComplete>(path, context.storage, std::move(reader));
    };
    return claim;
  }

 private:
  // The training processes, by run and host. Readers open once all have been offered.
  std::map<std::pair<std::filesystem::path, std::string>, std::shared_ptr<std::set<std::string>>>
      nodes_;
};

}  // namespace

std::unique_ptr<Format> MakeTimelineFormat() { return std::make_unique<TimelineFormat>(); }

}  // namespace trainrules
