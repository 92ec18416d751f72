#include "cli/arguments.h"
#include "cli/baseline/loading.h"
#include "cli/commands/target.h"
#include "cli/watch/sidecar.h"
#include "engine/language/parser.h"
#include "outputs/delivery/setting.h"
#include "readers/io/byte_stream.h"

namespace trainrules {
namespace {

std::shared_ptr<const Config> LoadWatchedConfig(const Invocation& invocation) {
  auto config = std::make_shared<Config>(ConfigFor(invocation, invocation.operands));
  for (SourceSpec& source : config->sources) {
    // The watcher's own writes must not look like the job's.
    if (invocation.Has("state")) source.exclude.push_back(NormalPath(invocation.Value("state")));
    if (!IsPipe(source.path)) continue;
    FailUsage("watch cannot follow a pipe, since it could not read it again",
              "write it to a file and watch that: python train.py 2>&1 | tee train.log");
  }
  LoadBaseline(*config, Jobs(invocation));
  return config;
}

double SecondsOf(const std::string& text) {
  try {
    const Syntax syntax = Parse({text});
    const bool is_length =
        syntax.kind == Syntax::Kind::kDuration || syntax.kind == Syntax::Kind::kNumber;
    if (is_length && syntax.number > 0) return syntax.number;
  } catch (const LanguageError&) {
    // The message below serves.
  }
  FailUsage("--done-after cannot be '" + text + "'", "give a time such as 90s, 30m or 2h");
}

EndSigns EndSignsOf(const Invocation& invocation) {
  EndSigns signs;
  if (const std::string text = invocation.Value("pid"); !text.empty()) {
    const std::optional<pid_t> pid = ParsePid(text);
    if (!pid) FailUsage("--pid cannot be '" + text + "'", "give the number of the job's process");
    signs.process = Process::Find(*pid);
    signs.has_process_ended = !signs.process;
  }
  if (invocation.Has("done-file")) signs.done_file = invocation.Value("done-file");
  if (invocation.Has("done-after")) signs.quiet_seconds = SecondsOf(invocation.Value("done-after"));
  return signs;
}

ExitCode Watch(const Invocation& invocation) {
  try {
    return Sidecar(invocation, {[&] { return LoadWatchedConfig(invocation); },
                                EndSignsOf(invocation), invocation.Has("until-done")})
        .Run();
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
