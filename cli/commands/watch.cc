#include <cstdlib>

#include "cli/arguments.h"
#include "cli/commands/target.h"
#include "cli/config/delivery.h"
#include "cli/watch/screen.h"
#include "cli/watch/signals.h"
#include "cli/watch/watcher.h"
#include "engine/language/parser.h"
#include "model/format.h"
#include "outputs/delivery/dispatcher.h"
#include "outputs/delivery/setting.h"
#include "outputs/status/status_server.h"
#include "readers/io/byte_stream.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

// Kubernetes and Docker kill a container 30 and 10 seconds after asking it to stop.
constexpr double kReadSecondsAtStop = 2;
constexpr double kSendSecondsAtStop = 5;
constexpr double kSendSecondsAtEnd = 60;
constexpr double kStatusSeconds = 1;
// By then the clock rules have had their chance to fire again.
constexpr double kForgetSeconds = 5;

std::shared_ptr<const Config> LoadWatchedConfig(const Invocation& invocation) {
  auto config = std::make_shared<Config>(ConfigFor(invocation, invocation.operands));
  for (SourceSpec& source : config->sources) {
    // The watcher's own writes must not look like the job's.
    if (invocation.Has("state")) source.exclude.push_back(NormalPath(invocation.Value("state")));
    if (!IsPipe(source.path)) continue;
    FailUsage("watch cannot follow a pipe, since it could not read it again",
              "write it to a file and watch that: python train.py 2>&1 | tee train.log");
  }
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

class Sidecar {
 public:
  explicit Sidecar(const Invocation& invocation)
      : invocation_(invocation),
        config_(LoadWatchedConfig(invocation)),
        state_(invocation.Has("state") ? std::optional<fs::path>(invocation.Value("state"))
                                       : std::nullopt),
        screen_(invocation.console, invocation.Value("format") == "jsonl"),
        dispatcher_(DeliveryFor(*config_), {state_, invocation.Has("dry-run"),
                                            [this](const std::string& line) { Log(line); }}),
        watcher_(config_, {state_, Jobs(invocation), !invocation.Has("poll"),
                           EndSignsOf(invocation), [this](const AlertChange& change) {
                             if (dispatcher_.Publish(change)) screen_.Print(change);
                           }}) {
    if (invocation.Has("until-done") && !invocation.Has("pid") && !invocation.Has("done-file") &&
        !invocation.Has("done-after")) {
      Log("note: most logs do not show their job's end; if this waits, give --pid or --done-file");
    }
    if (!invocation.Has("listen")) return;
    server_.emplace(invocation.Value("listen"), [this] { return dispatcher_.Counts(); });
    Log("listening on " + server_->url());
  }

  ExitCode Run() {
    const bool until_done = invocation_.Has("until-done");
    bool is_stopped = !RunUntil([&] { return until_done && watcher_.has_job_ended(); });
    if (!is_stopped) {
      watcher_.Drain(/*to_the_end=*/true);
      is_stopped = !RunUntil([&] { return watcher_.IsDrained(); });
    } else {
      watcher_.Drain(/*to_the_end=*/false);
      const SteadyTime deadline = After(kReadSecondsAtStop);
      RunUntil([&] { return watcher_.IsDrained() || Now() >= deadline; });
    }
    watcher_.Close();
    ExitCode code = kExitPassed;
    if (!is_stopped) {
      const Report report = watcher_.MakeFinalReport();
      screen_.Conclude(report);
      code = ExitCodeOf(report.verdict);
    } else if (until_done) {
      Log("stopped before the job had ended, so it was not judged in full");
      code = watcher_.HasFailed() ? kExitAlert : kExitNotJudged;
    }
    Send(is_stopped);
    // Its thread cannot be joined, and everything has been said.
    if (watcher_.HasReadsUnderWay()) std::_Exit(code);
    return code;
  }

 private:
  void Log(const std::string& line) { screen_.Log("rules: " + line); }

  // Returns false if it is asked to stop first.
  bool RunUntil(const std::function<bool()>& is_done) {
    while (true) {
      const SteadyTime next = watcher_.Step();
      NoteReadiness();
      ShowStatus();
      if (is_done()) return true;
      const Signals::Event event = signals_.Wait(watcher_.alarm(), next);
      if (event == Signals::Event::kStop) return false;
      if (event == Signals::Event::kReload) Reload();
    }
  }

  void NoteReadiness() {
    if (watcher_.is_ready() && !forget_at_) {
      forget_at_ = After(kForgetSeconds);
      next_status_ = Now();
      const WatchStatus status = watcher_.Status();
      Log(status.files == 0 ? "watching; there is nothing to read yet"
                            : "watching " + FormatCount(status.files, "file") + " of " +
                                  FormatCount(status.runs.size(), "run"));
    }
    if (forget_at_ && Now() >= *forget_at_) {
      dispatcher_.ResolveForgotten();
      forget_at_ = SteadyTime::max();
    }
  }

  void ShowStatus() {
    if (!server_ && !invocation_.console.err_terminal.is_interactive) return;
    if (Now() < next_status_ && watcher_.publications() == shown_publications_) return;
    next_status_ = After(kStatusSeconds);
    shown_publications_ = watcher_.publications();
    WatchStatus status = watcher_.Status();
    screen_.Draw(status, dispatcher_.Counts());
    if (server_) server_->Update(std::move(status));
  }

  void Reload() {
    try {
      std::shared_ptr<const Config> config = LoadWatchedConfig(invocation_);
      dispatcher_.Reconfigure(DeliveryFor(*config));
      watcher_.Reconfigure(config_ = std::move(config));
      Log("reloaded the config");
      return;
    } catch (const LanguageError& error) {
      screen_.Log(invocation_.origins.Describe(error));
    } catch (const UsageError& error) {
      screen_.Log(error.what());
    } catch (const DeliveryError& error) {
      Log(std::string("error: ") + error.what());
    }
    Log("kept the old config");
  }

  // After the job's end there is time, until a signal says otherwise.
  void Send(bool is_stopped) {
    SteadyTime deadline = After(is_stopped ? kSendSecondsAtStop : kSendSecondsAtEnd);
    while (!dispatcher_.Drain(std::min(deadline, After(1)))) {
      if (signals_.Wait(watcher_.alarm(), Now()) == Signals::Event::kStop) {
        deadline = std::min(deadline, After(is_stopped ? 0 : kSendSecondsAtStop));
      }
      if (Now() < deadline) continue;
      Log(state_ ? "not everything was delivered; the next watch with this state will go on"
                 : "error: not everything was delivered, and without --state the rest is lost");
      return;
    }
  }

  const Invocation& invocation_;
  Signals signals_;
  std::shared_ptr<const Config> config_;
  std::optional<fs::path> state_;
  Screen screen_;
  Dispatcher dispatcher_;
  Watcher watcher_;
  std::optional<StatusServer> server_;
  std::optional<SteadyTime> forget_at_;
  SteadyTime next_status_;
  uint64_t shown_publications_ = 0;
};

ExitCode Watch(const Invocation& invocation) {
  try {
    return Sidecar(invocation).Run();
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
               {"listen", "[HOST:]PORT", "Serve /healthz, /readyz, /alerts and /metrics"},
               {"dry-run", "", "Only say what the actions would do"},
               {"poll", "", "Only poll, and use none of the kernel's inotify watches"},
               PackOption(),
               FailOnOption()}),
          Watch};
}

}  // namespace trainrules
