#include "collectors/job_logs.h"

#include <fmt/core.h>

#include <algorithm>

#include "readers/follow/file_stamp.h"

namespace trainrules {
namespace {

bool WasWrittenSince(const RunPlan& run, double since) {
  return std::ranges::any_of(run.streams, [&](const StreamPlan& stream) {
    return FileStamp::Of(stream.back().path).modified() >= since;
  });
}

template <typename Item>
void MoveAll(std::vector<Item>& from, std::vector<Item>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

// `logs` has one run.
void AddLogs(Discovery& logs, RunPlan& run, Discovery& found) {
  for (StreamPlan& stream : logs.runs.front().streams) {
    // Their first line settles how they are read, so their growth needs no new search.
    for (FilePlan& file : stream) {
      file.short_size = 0;
      std::erase(logs.undecided, file.path.native());
    }
    run.streams.push_back(std::move(stream));
  }
  for (Source& source : logs.sources) source.run = run.name;
  MoveAll(logs.sources, found.sources);
  found.bytes += logs.bytes;
}

}  // namespace

RunPlan* JobRun::ChooseAmong(std::vector<RunPlan>& runs) {
  const std::lock_guard lock(mutex_);
  auto run = std::ranges::find(runs, name_, &RunPlan::name);
  if (run != runs.end()) return &*run;
  const bool is_lone = runs.size() == 1 && (runs[0].name == "." || runs[0].folder.empty());
  const auto is_live = [&](const RunPlan& one) { return is_lone || WasWrittenSince(one, since_); };
  run = std::ranges::find_if(runs, is_live);
  if (run == runs.end() || std::any_of(run + 1, runs.end(), is_live)) return nullptr;
  name_ = run->name;
  return &*run;
}

Discovery DiscoverWithLogs(std::vector<SourceSpec> sources,
                           std::span<const std::shared_ptr<const CollectorSource>> collectors,
                           const FolderNamer& name_folder, Doubtful doubtful) {
  std::vector<SourceSpec> log_sources;
  std::vector<Problem> unread;
  for (const auto& collector : collectors) {
    if (collector->log.path.empty()) {
      unread.push_back({Problem::Kind::kNote, std::string(collector->name()), std::nullopt,
                        "only `rules watch` and `rules exec` sample it; give it a 'log' to judge "
                        "its readings later"});
      continue;
    }
    log_sources.push_back(collector->log);
    log_sources.back().run = ".";
    for (SourceSpec& source : sources) source.exclude.push_back(NormalPath(collector->log.path));
  }
  Discovery found = Discover(sources, name_folder, doubtful);
  if (collectors.empty()) return found;

  Discovery logs = Discover(log_sources, name_folder, doubtful);
  if (!logs.runs.empty()) {
    const std::shared_ptr<JobRun>& job = collectors.front()->run;
    RunPlan* run = job ? job->ChooseAmong(found.runs) : JobRun(0).ChooseAmong(found.runs);
    if (run == nullptr) {
      std::string name = ".";
      for (int n = 1; std::ranges::count(found.runs, name, &RunPlan::name) > 0; ++n) {
        name = n == 1 ? "job" : fmt::format("job-{}", n);
      }
      run = &found.runs.emplace_back(RunPlan{name});
    }
    AddLogs(logs, *run, found);
  } else if (sources.empty()) {
    MoveAll(logs.failures, found.failures);
    for (const Problem& note : unread) found.failures.push_back(note.path + ": " + note.message);
  }
  MoveAll(unread, found.notes);
  MoveAll(logs.folders, found.folders);
  MoveAll(logs.undecided, found.undecided);
  return found;
}

}  // namespace trainrules
