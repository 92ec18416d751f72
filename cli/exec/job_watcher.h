#pragma once

#include <filesystem>
#include <optional>

#include "cli/command.h"
#include "cli/exec/link.h"
#include "cli/watch/log_folder.h"

namespace trainrules::exec {

// In the log folder.
inline constexpr const char* kOutputLog = "output.log";
inline constexpr const char* kExitLog = "exit.jsonl";

// The watcher's process: judges the job until the supervisor says that it has ended, asks for it to
// be stopped, and explains a crash. Returns the exit status.
ExitCode WatchJob(const Invocation& invocation, Config config, LogFolder& logs, pid_t job,
                  Link& supervisor);

}  // namespace trainrules::exec
