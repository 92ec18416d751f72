#include "cli/arguments.h"
#include "cli/baseline/loading.h"
#include "cli/commands/target.h"
#include "cli/commands/time_option.h"
#include "cli/watch/log_folder.h"
#include "cli/watch/sidecar.h"
#include "outputs/delivery/setting.h"

namespace trainrules {
namespace {

EndSigns EndSignsOf(const Invocation& invocation) {
  EndSigns signs;
  if (const std::string text = invocation.Value("pid"); !text.empty()) {
    const std::optional<pid_t> pid = ParsePid(text);
    if (!pid) FailUsage("--pid cannot be '" + text + "'", "give the number of the job's process");
    signs.process = Process::Find(*pid);
    signs.has_process_ended = !signs.process;
  }
  if (invocation.Has("done-file")) signs.done_file = invocation.Value("done-file");
  signs.quiet_seconds = SecondsOption(invocation, "done-after", 0.001);
  return signs;
}

ExitCode Watch(const Invocation& invocation) {
  const EndSigns signs = EndSignsOf(invocation);
  LogFolder logs(invocation);
  const auto load_config = [&] {
    auto config = std::make_shared<Config>(ConfigFor(invocation, invocation.operands));
    logs.Prepare(*config, signs.process ? signs.process->pid() : 0);
    LoadBaseline(*config, Jobs(invocation));
    return config;
  };
  try {
    return Sidecar(invocation, {load_config, signs, invocation.Has("until-done")}).Run();
  } catch (const DeliveryError& error) {
    FailUsage(error.what());
  } catch (const ListenError& error) {
    FailUsage(error.what());
  }
}

}  // namespace

Command WatchCommand() {
  return {"watch",
          "TARGET...",
          0,
          SIZE_MAX,
          "Follow a running job, and send each alert as it comes",
          "TARGET is as for run, and need not exist yet. SIGTERM ends it, and SIGHUP reloads the "
          "config.",
          WithTargetOptions(
              {{"format", "FORMAT", "How to print", {"text", "jsonl"}},
               {"state", "DIR", "Remember what was sent and done, across restarts"},
               LogDirOption(),
               {"until-done", "", "Exit when the job has ended, with the status of run"},
               {"pid", "PID", "The job has ended when this process has"},
               {"done-file", "FILE", "The job has ended when this file exists"},
               {"done-after", "TIME", "The job has ended after this long without new data"},
               {"listen", "[HOST:]PORT",
                "Serve the live report, /healthz, /readyz, /alerts and /metrics"},
               {"dry-run", "", "Only say what the actions would do"},
               {"poll", "", "Only poll, and use none of the kernel's inotify watches"},
               PackOption(),
               FailOnOption(),
               BaselineOption()}),
          Watch};
}

}  // namespace trainrules
