#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "collectors/source.h"
#include "readers/discovery.h"

namespace trainrules {

// Which of the runs that are watched is the job's. A choice is kept, since alert ids depend on it.
// Safe to use from several threads.
class JobRun {
 public:
  // `since` is when the watch began, in Unix seconds.
  explicit JobRun(double since) : since_(since) {}

  // The only run of a source that is one run, or else the only one that has been written since.
  // Null until there is one.
  RunPlan* ChooseAmong(std::vector<RunPlan>& runs);

 private:
  double since_;
  std::mutex mutex_;
  std::string name_;
};

// As Discover, with the collectors' logs in the job's run, so that their alerts have its steps.
// Until that run is known they are a run of their own.
Discovery DiscoverWithLogs(std::vector<SourceSpec> sources,
                           std::span<const std::shared_ptr<const CollectorSource>> collectors,
                           const FolderNamer& name_folder, Doubtful doubtful);

}  // namespace trainrules
