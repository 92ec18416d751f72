#include "cli/rollback.h"

#include <map>

#include "cli/run_identity.h"

namespace trainrules {
namespace {

using Checkpoints = std::map<int64_t, std::string>;

Checkpoints CheckpointsOf(const RunPlan& run) {
  Checkpoints checkpoints;
  for (const StreamPlan& stream : run.streams) {
    for (const FilePlan& file : stream) {
      if (!file.resumable_step) continue;
      // Where the step is in a folder's name, that folder is the checkpoint.
      const std::string digits = std::to_string(*file.resumable_step);
      const std::filesystem::path path = file.relative_path;
      const auto has_step = [&](const std::filesystem::path& part) {
        return part.filename().string().find(digits) != std::string::npos;
      };
      checkpoints.try_emplace(*file.resumable_step,
                              has_step(path.parent_path()) ? path.parent_path() : path);
    }
  }
  return checkpoints;
}

// A trainer may write its logs to a folder of their own, which makes them another run. In doubt
// there is no answer, since a checkpoint of another experiment would be bad advice.
const Checkpoints* CheckpointsOfJob(const RunPlan& run,
                                    const std::map<const RunPlan*, Checkpoints>& saved) {
  if (const auto own = saved.find(&run); own != saved.end()) return &own->second;
  const Checkpoints* found = nullptr;
  for (const auto& [other, checkpoints] : saved) {
    if (!RunIdentity(run).MayBeSameJob(RunIdentity(*other))) continue;
    if (found != nullptr) return nullptr;
    found = &checkpoints;
  }
  return found;
}

}  // namespace

void AddCheckpoints(const std::vector<RunPlan>& runs, std::vector<Alert>& alerts) {
  std::map<const RunPlan*, Checkpoints> saved;
  std::map<std::string, const RunPlan*> runs_by_name;
  for (const RunPlan& run : runs) {
    runs_by_name[run.name] = &run;
    if (Checkpoints own = CheckpointsOf(run); !own.empty()) saved[&run] = std::move(own);
  }
  std::map<std::string, const Alert*> by_id;
  for (const Alert& alert : alerts) by_id[alert.id] = &alert;
  std::map<std::string, const Checkpoints*> of_job;

  for (Alert& alert : alerts) {
    if (alert.since_step == kNoStep || alert.series.empty()) continue;
    const auto [job, is_new] = of_job.try_emplace(alert.run);
    if (is_new) job->second = CheckpointsOfJob(*runs_by_name.at(alert.run), saved);
    if (job->second == nullptr) continue;
    // Between the last good point and the first bad one, nothing is known.
    int64_t last_good = INT64_MAX;
    for (const Alert* link = &alert; link != nullptr; link = by_id[link->caused_by]) {
      if (link->since_step != kNoStep)
        last_good = std::min(last_good, link->context.last_good_step);
    }
    if (const auto after = job->second->upper_bound(last_good); after != job->second->begin()) {
      alert.context.checkpoint = {std::prev(after)->second, std::prev(after)->first};
    }
  }
}

}  // namespace trainrules
