#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "readers/source_spec.h"

namespace trainrules {

class JobRun;

// A source that is asked rather than read. Its answers go to a log, which is then read as any file.
struct CollectorSource {
  // kJob is the folder in which `rules exec` records a job. Nothing samples it.
  enum class Kind : uint8_t { kNvml, kHost, kScrape, kJob };
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  static constexpr double kShortestSeconds = 0.05;

  std::string_view name() const;

  Kind kind = Kind::kNvml;
  double every_seconds = 2;
  SourceSpec log;               // Its path is empty until the config or a watcher gives one.
  std::shared_ptr<JobRun> run;  // Which run the log joins, while it is watched.
  std::string worker;           // Empty for this host's name.

  // The job is this process and all below it. With neither, it is the whole machine.
  pid_t pid = 0;
  std::filesystem::path pid_file;
  std::filesystem::path proc = "/proc";
  std::filesystem::path cgroup = "/sys/fs/cgroup";

  std::vector<std::string> devices;  // As in CUDA_VISIBLE_DEVICES. Empty for the job's own.

  std::string url;
  Pairs headers;
  std::vector<std::string> names;  // Globs. Empty for all.
  Pairs labels;                    // A glob for each label, which a metric must fit.
};

inline std::string_view CollectorSource::name() const {
  if (kind == Kind::kNvml) return "nvml";
  if (kind == Kind::kHost) return "host";
  return kind == Kind::kScrape ? "scrape" : "job";
}

}  // namespace trainrules
