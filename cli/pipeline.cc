#include "cli/pipeline.h"

#include <algorithm>
#include <tuple>

#include "cli/config/prometheus_source.h"
#include "collectors/job_logs.h"
#include "model/text.h"
#include "readers/merge.h"
#include "readers/prometheus/ranges.h"
#include "readers/remote/paths.h"
#include "readers/remote/retry.h"
#include "readers/stream.h"

namespace trainrules {
namespace {

// The innermost folder's mode wins; workers nest, as in node_1/rank_0.
bool NameFolder(const NameTable& names, const std::string& folder, Origin& origin) {
  if (names.IsWorkerFolder(folder)) {
    origin.worker = origin.worker.empty() ? folder : folder + "/" + origin.worker;
    return true;
  }
  const std::optional<Mode> mode = names.ModeOfFolder(folder);
  if (!mode || origin.mode != Mode::kNone) return false;
  origin.mode = *mode;
  // Both are evaluation, and the same tag in each must stay two series.
  if (Lowercase(folder) == "test") origin.label += origin.label.empty() ? folder : " " + folder;
  return true;
}

std::string FailureOf(const Config& config, const RemoteError& error) {
  const auto source = std::ranges::find_if(config.sources, IsRemote, &SourceSpec::path);
  return (source == config.sources.end() ? "" : source->path.string() + ": ") +
         "not read in full: " + error.what();
}

// A watcher searches again instead.
Discovery DiscoverOnce(const Config& config, Doubtful doubtful) {
  try {
    return DiscoverSources(config, doubtful);
  } catch (const RemoteError& error) {
    return {.failures = {FailureOf(config, error)}};
  }
}

class ForwardingSink : public RunSink {
 public:
  ForwardingSink(const Pipeline::SampleSink& on_samples, std::function<void(const Batch&)> on_batch)
      : on_samples_(on_samples), on_batch_(std::move(on_batch)) {}

  void OnSamples(std::span<const Sample> samples) override { on_samples_(samples); }
  void OnBatch(const Batch& batch) override { on_batch_(batch); }

 private:
  const Pipeline::SampleSink& on_samples_;
  std::function<void(const Batch&)> on_batch_;
};

}  // namespace

void SortAndDropRepeats(std::vector<Problem>& problems) {
  const auto key = [](const Problem& p) { return std::tie(p.path, p.offset, p.message); };
  std::ranges::sort(problems, {}, key);
  problems.erase(std::unique(problems.begin(), problems.end(),
                             [&](const Problem& a, const Problem& b) { return key(a) == key(b); }),
                 problems.end());
}

Discovery DiscoverSources(const Config& config, Doubtful doubtful) {
  const auto name_folder = [&config](const std::string& folder, Origin& origin) {
    return NameFolder(config.names, folder, origin);
  };
  prometheus::SettleRanges(config.sources, name_folder);
  std::vector<SourceSpec> sources = config.sources;
  // With no files to join, the queries are the one run, as the job's own logs are in `exec`.
  if (std::ranges::all_of(sources, IsPrometheusSource)) {
    for (SourceSpec& source : sources) source.run = source.run.empty() ? "." : source.run;
  }
  return DiscoverWithLogs(std::move(sources), config.collectors, name_folder, doubtful);
}

std::vector<std::string> FailuresOf(const Discovery& found) {
  std::vector<std::string> failures = found.failures;
  // What a server refuses has nothing to do with formats.
  const auto is_refusal = [](const std::string& failure) {
    return IsRemote(failure) && failure.find("nothing to read") == std::string::npos;
  };
  if (std::ranges::all_of(failures, is_refusal)) return failures;
  for (const auto& format : AllFormats()) {
    failures.push_back("looked for " + std::string(format->description()));
  }
  return failures;
}

Pipeline::Pipeline(const Config& config, const Storage& storage, size_t jobs, Doubtful doubtful)
    : config_(config),
      storage_(storage),
      pool_(jobs),
      found_(DiscoverOnce(config, doubtful)),
      problems_(found_.runs.size()) {}

SeriesTable Pipeline::NewSeriesTable(NeedsDeclarer declare) const {
  return SeriesTable([&names = config_.names, declare = std::move(declare)](Series& series) {
    names.Place(series);
    series.needs_statistics = false;
    declare(series);
  });
}

void Pipeline::Record(const RunPlan& run, const Batch& batch) {
  std::ranges::copy(batch.problems, std::back_inserter(problems_[IndexOf(run)]));
  if (report_progress_) report_progress_(batch.bytes);
  if (!take_profile_) return;
  for (const auto& profile : batch.profiles) take_profile_(run, profile);
}

void Pipeline::Read(const RunPlan& run, SeriesTable& series, const SampleSink& sink) {
  ForwardingSink forward(sink, [&](const Batch& batch) { Record(run, batch); });
  try {
    ReadRun(run, {storage_, pool_, series}, forward);
  } catch (const RemoteError& error) {
    // The other runs, and what was read of this one, still count.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const std::string failure = FailureOf(config_, error);
    if (std::ranges::count(found_.failures, failure) == 0) found_.failures.push_back(failure);
  }
}

void Pipeline::ReadAsWritten(const RunPlan& run,
                             const std::function<void(const FilePlan&, const Batch&)>& sink) {
  constexpr uint64_t kBudget = 256 << 10;
  SeriesTable series = NewSeriesTable([](Series& one) { one.needs_statistics = true; });
  const ReadContext context{storage_, pool_, series, /*as_written=*/true};
  for (const StreamPlan& plan : run.streams) {
    Stream stream(plan, context, kBudget);
    for (Batch batch; const FilePlan* file = stream.Next(batch);) {
      Record(run, batch);
      sink(*file, batch);
    }
  }
}

std::vector<Problem> Pipeline::ProblemsOf(const RunPlan& run) const {
  std::vector<Problem> problems = problems_[IndexOf(run)];
  SortAndDropRepeats(problems);
  return problems;
}

std::vector<Problem> Pipeline::AllProblems() const {
  std::vector<Problem> all = found_.notes;
  for (const auto& problems : problems_) std::ranges::copy(problems, std::back_inserter(all));
  SortAndDropRepeats(all);
  return all;
}

}  // namespace trainrules
