#include "cli/baseline/loading.h"

#include "cli/arguments.h"
#include "cli/baseline/file.h"
#include "cli/config/prometheus_source.h"
#include "engine/baseline/builder.h"
#include "engine/judge.h"
#include "outputs/report_text.h"
#include "readers/io/files.h"
#include "readers/remote/paths.h"
#include "readers/remote/remote_files.h"
#include "readers/remote/retry.h"
#include "readers/text/encoding.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

std::optional<Baseline> ReadIfBaselineFile(const fs::path& path) {
  constexpr uint64_t kMostBytes = 512 << 20;
  if (RemoteFiles* remote = RemoteFilesOf(path)) remote->Attach(path);
  if (!IsFile(path)) return std::nullopt;
  try {
    const std::unique_ptr<ByteSource> file = LocalStorage().Open(path);
    if (!StartsLikeBaseline(DecodeText(file->ReadString(0, 2048)))) return std::nullopt;
    if (file->size() > kMostBytes) throw std::runtime_error("it is over 512 MiB");
    return ParseBaseline(DecodeText(file->ReadString(0, file->size())));
  } catch (const RemoteError& error) {
    FailForGood(path.string() + ": " + error.what());
  } catch (const std::runtime_error& error) {
    FailUsage("cannot use the baseline " + path.string() + ": " + error.what());
  }
}

Baseline ReadRuns(const Config& config, size_t jobs) {
  Config reading{.names = config.names};
  std::vector<SourceSpec> files = config.sources;
  std::erase_if(files, IsPrometheusSource);
  for (const fs::path& path : config.baseline_paths) {
    // They are read as the run that they are held against is.
    SourceSpec source = files.size() == 1 ? files.front() : SourceSpec();
    reading.sources.push_back({.path = path,
                               .step = source.step,
                               .pattern = source.pattern,
                               .include = source.include,
                               .exclude = source.exclude});
  }
  const LocalStorage storage;
  Pipeline pipeline(reading, storage, jobs);
  RecordedRuns recorded = RecordRuns(reading, pipeline, RunRecord::kMostExactPoints);
  for (const std::string& failure : pipeline.found().failures) {
    if (IsRemote(failure)) FailForGood(failure);
  }
  if (!recorded.faults.empty()) FailUsage("cannot use the baseline: " + recorded.faults.front());
  return std::move(recorded.baseline);
}

}  // namespace

RecordedRuns RecordRuns(const Config& config, Pipeline& pipeline, size_t exact_points) {
  RecordedRuns result;
  for (const RunPlan& run : pipeline.found().runs) {
    SeriesTable series = pipeline.NewSeriesTable([&config](Series& one) {
      one.needs_statistics = true;
      DeclareNeeds(config.rules, one);
    });
    RunRecord record(run.name, exact_points);
    Judge judge(config.rules, run.name);
    pipeline.Read(run, series, [&](std::span<const Sample> samples) {
      record.Feed(samples);
      judge.Feed(samples);
    });
    Judgement judgement = judge.Finish();
    if (judgement.run.samples > 0) record.AddTo(result.baseline);
    std::ranges::move(judgement.alerts, std::back_inserter(result.alerts));
  }
  result.faults = pipeline.found().failures;
  result.short_runs = DropShortCurves(result.baseline);
  for (const Problem& problem : pipeline.AllProblems()) {
    if (problem.kind == Problem::Kind::kDamage) result.faults.push_back(Describe(problem));
  }
  if (result.faults.empty() && result.baseline.runs.empty()) {
    result.faults.emplace_back("the files hold no readable values");
  }
  return result;
}

void LoadBaseline(Config& config, size_t jobs) {
  if (config.baseline_paths.empty()) return;
  std::optional<Baseline> baseline;
  for (const fs::path& path : config.baseline_paths) {
    baseline = ReadIfBaselineFile(path);
    if (baseline && config.baseline_paths.size() > 1) {
      FailUsage("the baseline file " + path.string() + " stands alone",
                "make one of all the runs: rules baseline RUN... -o FILE");
    }
  }
  config.baseline =
      std::make_shared<const Baseline>(baseline ? std::move(*baseline) : ReadRuns(config, jobs));
  for (Rule& rule : config.rules) rule.SetBaseline(config.baseline);
}

}  // namespace trainrules
