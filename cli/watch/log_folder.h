#pragma once

#include <filesystem>
#include <memory>

#include "cli/command.h"
#include "collectors/job_logs.h"

namespace trainrules {

Option LogDirOption();

// Where a watcher's collectors write: in --log-dir, in the state folder, or else in a temporary
// folder that lasts as long as this does.
class LogFolder {
 public:
  // With `name`, it is a folder of that name inside the first two.
  explicit LogFolder(const Invocation& invocation, const std::string& name = "");
  LogFolder(const LogFolder&) = delete;
  LogFolder& operator=(const LogFolder&) = delete;
  ~LogFolder();

  // Creates it. Throws UsageError.
  const std::filesystem::path& Path();
  bool is_temporary() const { return parent_.empty(); }

  // Readies the config's collectors for sampling the job `pid` (or 0), and keeps the watcher's own
  // files out of its sources. Throws DeliveryError for a variable that is not set.
  void Prepare(Config& config, pid_t pid);

 private:
  std::vector<std::filesystem::path> own_;
  std::filesystem::path parent_;
  std::filesystem::path path_;
  std::shared_ptr<JobRun> run_;
};

}  // namespace trainrules
