#include "cli/export/exporter.h"

#include <algorithm>

#include "cli/arguments.h"
#include "cli/export/lines.h"
#include "cli/pipeline.h"
#include "model/text.h"
#include "outputs/json.h"
#include "readers/remote/remote_files.h"
#include "readers/smdebug/collections.h"
#include "readers/smdebug/metadata.h"

namespace trainrules {
namespace {

constexpr uint64_t kExportVersion = 1;

bool IsOfHook(const FilePlan& plan) {
  return plan.format == "smdebug" || plan.format == "trainrules";
}

}  // namespace

Exporter::Exporter(const Config& config, const Storage& storage, Settings settings,
                   std::ostream& out)
    : config_(config),
      storage_(storage),
      settings_(std::move(settings)),
      out_(out),
      pool_(settings_.jobs) {
  PrintLine([](JsonWriter& json) { json.Key("export").Count(kExportVersion); }, nullptr, out_);
}

std::vector<std::string> Exporter::PrintNews() {
  for (const SourceSpec& source : config_.sources) {
    if (RemoteFiles* remote = RemoteFilesOf(source.path)) remote->MarkStale(source.path);
  }
  const Discovery found = DiscoverSources(config_);
  const RunPlan* run = ChooseRun(found);
  std::vector<Problem> problems = found.notes;
  bool is_marked_ended = false;
  const auto streams = run != nullptr ? std::span(run->streams) : std::span<const StreamPlan>();
  // Profiles and checkpoints that lie beside a hook's files have steps and workers of their own.
  const bool has_hook =
      std::ranges::any_of(streams, [](const StreamPlan& one) { return IsOfHook(one.front()); });
  for (const StreamPlan& stream : streams) {
    if (has_hook && !IsOfHook(stream.front())) continue;
    for (const FilePlan& plan : stream) PrintFile(plan, problems);
    if (stream.front().format != "smdebug") continue;
    PrintCollections(stream.front().source);
    is_marked_ended =
        is_marked_ended || std::ranges::any_of(found.end_markers, [&](auto& marker) {
          return NormalPath(marker).parent_path() == NormalPath(stream.front().source);
        });
  }
  SortAndDropRepeats(problems);
  const auto keys = [&](JsonWriter& json) {
    json.Key("run").StringOrNull(run != nullptr ? run->name : "");
    json.Key("end_marker").Boolean(is_marked_ended);
    json.Key("failures").Strings(found.failures);
    WriteProblems(problems, json);
  };
  PrintLine(keys, nullptr, out_);
  return FailuresOf(found);
}

const RunPlan* Exporter::ChooseRun(const Discovery& found) {
  if (found.runs.empty()) return nullptr;
  const bool is_named = !settings_.run.empty();
  if (!is_named) settings_.run = found.runs.size() == 1 ? found.runs.front().name : ".";
  const auto run = std::ranges::find(found.runs, settings_.run, &RunPlan::name);
  if (run != found.runs.end()) return &*run;
  if (!files_.empty()) return nullptr;  // Its files have gone since the last look.

  constexpr size_t kMostNamed = 10;
  std::vector<std::string> names;
  for (const RunPlan& other : found.runs) {
    if (names.size() <= kMostNamed) names.push_back(names.size() < kMostNamed ? other.name : "...");
  }
  FailUsage(is_named ? "there is no run '" + settings_.run + "'" : "the data holds several runs",
            "name one as the run: " + Join(names, ", "));
}

void Exporter::PrintFile(const FilePlan& plan, std::vector<Problem>& problems) {
  const auto entry = file_numbers_.try_emplace(plan.path, files_.size());
  if (entry.second) files_.emplace_back(plan, storage_, pool_, settings_.on_request);
  const size_t number = entry.first->second;
  FileIndex& file = files_[number];

  std::map<const Series*, size_t> numbers;
  const auto print = [&](const Sample& sample, SamplePlace place) {
    const auto series = numbers.try_emplace(sample.series);
    if (series.second) series.first->second = Introduce(*sample.series, plan);
    const auto keys = [&](JsonWriter& json) {
      json.Key("sample").Count(series.first->second);
      json.Key("in").Count(number);
      WriteSampleKeys(sample, place, json);
    };
    PrintLine(keys, sample.tensor, out_);
  };
  if (!file.Update(plan, /*whole=*/!settings_.on_request, print, problems)) return;

  const auto keys = [&](JsonWriter& json) {
    json.Key("file").Count(number);
    json.Key("path").String(plan.path.native());
    json.Key("format").String(plan.format);
    json.Key("ends_job").Boolean(file.ends_job());
    if (const auto& header = file.header()) {
      json.Key("rank").Count(header->rank);
      json.Key("workers").Count(header->workers);
    }
  };
  PrintLine(keys, nullptr, out_);
}

size_t Exporter::Introduce(const Series& recorded, const FilePlan& plan) {
  const auto entry = series_numbers_.try_emplace({recorded, recorded.collections}, series_.size());
  if (!entry.second) return entry.first->second;
  series_.push_back(static_cast<const SeriesKey&>(recorded));
  Series series = recorded;
  series.mode = series.recorded_mode;
  // A hook's collections are all that its user expects, and smdebug may mean none.
  if (plan.format != "smdebug" && (!IsOfHook(plan) || series.collections.empty())) {
    config_.names.Place(series);
  }
  const auto keys = [&](JsonWriter& json) {
    json.Key("series").Count(entry.first->second);
    WriteSeriesKeys(series, json);
    json.Key("collections").Strings(series.collections);
  };
  PrintLine(keys, nullptr, out_);
  return entry.first->second;
}

void Exporter::PrintCollections(const std::filesystem::path& trial) {
  if (described_trials_.contains(trial)) return;
  std::vector<smdebug::CollectionSpec> collections;
  uint64_t workers = 0;
  try {
    const auto file = storage_.Open(smdebug::FindCollectionsFile(trial));
    collections = smdebug::ParseCollections(*file);
    workers = smdebug::ParseWorkerCount(*file);
  } catch (const ReadError&) {
    return;  // It is yet to come, or the trial's reader has reported it.
  }
  described_trials_.insert(trial);
  const auto keys = [&](JsonWriter& json) {
    json.Key("trial").String(trial.native());
    json.Key("workers").Count(workers);
    json.Key("collections").Array(collections, [&](const smdebug::CollectionSpec& collection) {
      json.Object([&] {
        json.Key("name").String(collection.name);
        json.Key("include_regex").Strings(collection.patterns);
        json.Key("tensor_names").Strings(collection.tensor_names);
      });
    });
  };
  PrintLine(keys, nullptr, out_);
}

void Exporter::PrintElements(size_t series, SamplePlace place, size_t file) {
  if (series >= series_.size() || file >= files_.size()) {
    FailUsage("the request names a series or file that has not been listed");
  }
  std::shared_ptr<const Tensor> tensor;
  std::string error;
  try {
    tensor = files_[file].Fetch(series_[series], place);
  } catch (const ReadError& cause) {
    error = files_[file].plan().path.string() + ": " + cause.what();
  }
  PrintLine([&](JsonWriter& json) { json.Key("error").StringOrNull(error); }, tensor.get(), out_);
}

}  // namespace trainrules
