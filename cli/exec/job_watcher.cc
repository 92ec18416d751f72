#include "cli/exec/job_watcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <mutex>

#include "cli/exec/crash.h"
#include "cli/exec/job.h"
#include "cli/watch/sidecar.h"
#include "collectors/readings_log.h"
#include "readers/follow/file_stamp.h"
#include "readers/remote/paths.h"
#include "readers/walk.h"

namespace trainrules::exec {
namespace {

namespace fs = std::filesystem;

// Enough for the tracebacks of many ranks. Empty if it cannot be read.
std::string EndOf(const fs::path& log) {
  constexpr uint64_t kMostBytes = 1 << 20;
  try {
    const auto file = LocalStorage().Open(log);
    return file->ReadString(file->size() - std::min(file->size(), kMostBytes), kMostBytes);
  } catch (const ReadError&) {
    return "";
  }
}

class JobCompanion : public Sidecar::Companion {
 public:
  JobCompanion(const Invocation& invocation, const Config& config, fs::path folder,
               Link& supervisor)
      : invocation_(invocation),
        config_(config),
        folder_(std::move(folder)),
        supervisor_(supervisor) {
    if (invocation.Has("stop-on")) stop_on_ = ParseFailOn({invocation.Value("stop-on")});
  }

  void OnReady() override { supervisor_.Send(Note::Kind::kReady); }

  void OnReadings(const Readings& readings) override {
    const std::lock_guard lock(mutex_);
    signs_.Observe(readings, UnixSeconds());
  }

  std::string OnChange(const AlertChange& change) override {
    const Alert& alert = change.alert;
    if (!change.may_act || !alert.Fails(stop_on_)) return "";
    if (invocation_.Has("dry-run")) return "would stop the job because of " + alert.rule;
    const bool is_silence = !alert.series.empty() && alert.series.front().In("clock");
    supervisor_.Send(is_silence ? Note::Kind::kStopForSilence : Note::Kind::kStop, alert.rule);
    return "";
  }

  bool HasSeenEnd() override {
    if (!end_) end_ = supervisor_.Receive();
    return end_.has_value();
  }

  void BeforeLastRead(const DeliveryCounts& counts) override {
    if (end_->kind != Note::Kind::kJobEnded) return;
    const int wait_status = std::stoi(end_->text);
    const int status = ExitStatusOf(wait_status);
    if (status == 0 || status == 128 + SIGPIPE) return;
    if (HasSignalled(counts)) return supervisor_.Send(Note::Kind::kStoppedByAction);
    const double now = UnixSeconds();
    const Crash crash = Diagnose(wait_status, EndOf(folder_ / kOutputLog), signs_, now);
    last_words_ =
        fmt::format("rules: the job ended with status {}: {}\n", status, Printable(crash.cause));
    if (!crash.evidence.empty()) last_words_ += "  " + Printable(crash.evidence) + "\n";
    Readings exit{.label = crash.cause};
    exit.Add("job/exit_status", status);
    try {
      ReadingsLog(folder_ / kExitLog, "").Append({&exit, 1}, now);
    } catch (const std::system_error& error) {
      last_words_ += "rules: warning: " + Printable(error.what()) + "\n";
    }
  }

  // A script that exits early must not pass on the logs of an earlier job.
  std::string Objection(const Report& report) const override {
    constexpr double kClockTick = 0.05;
    std::string old;
    for (const Source& source : report.sources) {
      if (IsRemote(source.path)) return "";
      if (NormalPath(source.path).native().starts_with(NormalPath(folder_).native())) continue;
      for (const WalkedFile& file : WalkPath(source.path).files) {
        if (FileStamp::Of(file.path).modified() >= started_at_ - kClockTick) return "";
        old = source.path;
      }
    }
    return old.empty() ? "" : "the job added nothing to the logs that were there, such as " + old;
  }

  std::string LastWords() const override { return last_words_; }

 private:
  bool HasSignalled(const DeliveryCounts& counts) const {
    return !invocation_.Has("dry-run") &&
           std::ranges::any_of(counts.actions, [&](const ActionCounts& count) {
             const auto& actions = config_.delivery.actions;
             const auto action = std::ranges::find(actions, count.name, &ActionSpec::name);
             return action != actions.end() && action->kind == ActionSpec::Kind::kSignal &&
                    count.pending + count.done > 0;
           });
  }

  const Invocation& invocation_;
  const Config& config_;
  fs::path folder_;
  Link& supervisor_;
  double started_at_ = UnixSeconds();
  FailOn stop_on_;
  std::optional<Note> end_;
  std::string last_words_;
  std::mutex mutex_;
  MachineSigns signs_;
};

}  // namespace

ExitCode WatchJob(const Invocation& invocation, Config config, LogFolder& logs, pid_t job,
                  Link& supervisor) {
  // The job has stdout, and the terminal's last lines.
  Console& outer = invocation.console;
  const bool is_text = invocation.Value("format") != "jsonl";
  Console console{is_text ? outer.err : outer.out, outer.err,
                  is_text ? outer.err_terminal : outer.out_terminal, outer.err_terminal};
  console.err_terminal.is_interactive = false;
  const Invocation inner{invocation.operands, invocation.options, console, invocation.origins,
                         invocation.program};
  const auto refuse = [&](const char* cause) {
    outer.err << "rules: error: " << Printable(cause) << "\n" << std::flush;
    return kExitUsage;
  };
  try {
    logs.Prepare(config, job);
    auto shared = std::make_shared<const Config>(std::move(config));
    JobCompanion companion(inner, *shared, logs.Path(), supervisor);
    EndSigns signs{Process::Find(job)};
    signs.has_process_ended = !signs.process;
    return Sidecar(inner, {[&] { return shared; }, signs, /*until_done=*/true, &companion}).Run();
  } catch (const DeliveryError& error) {
    return refuse(error.what());
  } catch (const ListenError& error) {
    return refuse(error.what());
  } catch (const UsageError& error) {
    outer.err << error.what() << "\n" << std::flush;
    return kExitUsage;
  }
}

}  // namespace trainrules::exec
