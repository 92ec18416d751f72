#include "cli/exec/supervisor.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "cli/command.h"
#include "cli/exec/relay.h"
#include "collectors/host/process_tree.h"
#include "model/format.h"
#include "outputs/actions/process.h"
#include "outputs/thread.h"

namespace trainrules::exec {
namespace {

constexpr int kMostStarts = 4;  // Of each helper.
constexpr double kStartSeconds = 10;
constexpr double kKillSeconds = 5;
// For the watcher after the job's end. Containers are killed soon after they are asked to stop.
constexpr double kFinishSeconds = 900;
constexpr double kHurriedFinishSeconds = 8;

bool AsksToEnd(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

// Returns the mask from before.
sigset_t TakeSignals(Descriptor& descriptor) {
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t taken;
  sigemptyset(&taken);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH,
                           SIGCONT, SIGCHLD, SIGPIPE, SIGTTOU, SIGXFSZ}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&taken, signal);  // As under nohup.
  }
  sigset_t before;
  ::sigprocmask(SIG_BLOCK, &taken, &before);
  descriptor = Descriptor(::signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!descriptor) FailWithErrno("cannot take signals");
  return before;
}

std::set<pid_t> Descendants(std::set<pid_t> pruned) {
  std::set<pid_t> pids;
  for (const ProcessState& one : ProcessTree("/proc", ::getpid(), std::move(pruned)).Scan()) {
    if (one.pid != ::getpid()) pids.insert(one.pid);
  }
  return pids;
}

class Supervisor {
 public:
  Supervisor(const Supervision& supervision, std::ostream& err)
      : plan_(supervision),
        err_(err),
        inherited_(Descendants({})),
        channels_(OpenChannels()),
        job_(plan_.words, plan_.variables, channels_, TakeSignals(signals_)) {
    // The job's orphans become our children, so that a stop finds them.
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  Outcome Run() {
    StartRelay();
    StartWatcher();
    // What the job wrote before the watcher's first look would count as old, and stop nothing.
    AwaitUntil(After(kStartSeconds), [&] { return is_ready_ || !watcher_.pid || job_status_; });
    if (verdict_ == kExitUsage) return Abandon(kExitUsage);
    if (const int error = job_.Start(); error != 0) {
      Say(fmt::format("error: cannot run '{}': {}", plan_.words[0], std::strerror(error)));
      return Abandon(error == ENOENT ? 127 : 126);
    }
    has_started_ = true;
    AwaitUntil(SteadyTime::max(), [&] { return job_status_ || !stopping_rule_.empty(); });
    if (!job_status_) {
      StopJob();
    } else if (passed_on_ != 0 && ExitStatusOf(*job_status_) == 128 + passed_on_) {
      // A shell that dies of a signal does not pass it on.
      SignalJob(passed_on_);
      AwaitJob(plan_.grace_seconds);
    }
    FinishHelpers();
    if (was_stopped_) return {kExitAlert};
    const int status = ExitStatusOf(*job_status_);
    return {status != 0 ? status : verdict_.value_or(kExitNotJudged),
            WIFSIGNALED(*job_status_) && WTERMSIG(*job_status_) == SIGINT};
  }

 private:
  struct Helper {
    pid_t pid = 0;  // 0 while none runs.
    Link link;
    int starts = 0;
  };

  void Say(const std::string& line) { err_ << "rules: " << Printable(line) << "\n" << std::flush; }

  void Start(Helper& helper, const char* name, const std::function<int(Link&)>& body) {
    ++helper.starts;
    try {
      auto [ours, theirs] = Link::Pair();
      helper.link = std::move(ours);
      const pid_t pid = ::fork();
      if (pid < 0) FailWithErrno("cannot start a process");
      if (pid > 0) {
        helper.pid = pid;
        return;
      }
      ::prctl(PR_SET_NAME, name);
      job_.Close();
      signals_ = Descriptor();
      relay_.link = Link();
      watcher_.link = Link();
      RunHelper(body, theirs);
    } catch (const std::system_error& error) {
      Say(fmt::format("error: {}: {}", name, error.what()));
    }
  }

  [[noreturn]] void RunHelper(const std::function<int(Link&)>& body, Link& link) {
    try {
      std::_Exit(body(link));
    } catch (const std::exception& error) {
      Say(std::string("error: ") + error.what());
    }
    std::_Exit(kExitNotJudged);
  }

  void StartRelay() {
    Start(relay_, "rules-relay", [this](Link& link) {
      Relay(channels_, plan_.output_log, link);
      return 0;
    });
    if (is_draining_) relay_.link.Send(Note::Kind::kDrain);
  }

  void StartWatcher() {
    Start(watcher_, "rules-watcher", [this](Link& link) {
      channels_.clear();
      return plan_.watch(job_.pid(), link);
    });
    if (is_finishing_) TellEnd();
  }

  void TellEnd() {
    const bool was_asked = was_stopped_ || was_asked_to_end_;
    watcher_.link.Send(was_asked ? Note::Kind::kJobStopped : Note::Kind::kJobEnded,
                       std::to_string(*job_status_));
    if (watcher_.pid != 0) ::kill(watcher_.pid, SIGUSR1);  // Only wakes it.
  }

  Outcome Abandon(int exit_status) {
    job_.Close();
    if (watcher_.pid != 0) {
      ::kill(watcher_.pid, SIGKILL);
      ::waitpid(watcher_.pid, nullptr, 0);
    }
    return {exit_status};
  }

  std::set<pid_t> JobProcesses() const {
    std::set<pid_t> others = inherited_;
    others.insert({relay_.pid, watcher_.pid});
    std::set<pid_t> pids = Descendants(std::move(others));
    if (!job_status_) pids.insert(job_.pid());
    return pids;
  }

  void SignalJob(int signal) const {
    for (const pid_t pid : JobProcesses()) ::kill(pid, signal);
  }

  // Returns whether all of its processes have ended.
  bool AwaitJob(double seconds) {
    const SteadyTime deadline = After(seconds);
    while (!JobProcesses().empty()) {
      if (Now() >= deadline) return false;
      Await(std::min(deadline, After(0.1)));
    }
    return true;
  }

  void StopJob() {
    was_stopped_ = true;
    Say("stopping the job because of " + stopping_rule_);
    SignalJob(SIGTERM);
    SignalJob(SIGCONT);
    if (AwaitJob(plan_.grace_seconds)) return;
    Say("killing the job, which has not ended after " + FormatDuration(plan_.grace_seconds));
    const SteadyTime deadline = After(kKillSeconds);
    do {
      SignalJob(SIGKILL);
    } while (!AwaitJob(0.1) && Now() < deadline);
    AwaitUntil(SteadyTime::max(), [&] { return job_status_.has_value(); });
  }

  void FinishHelpers() {
    is_draining_ = true;
    relay_.link.Send(Note::Kind::kDrain);
    // A pager may hold the output up for as long as it likes.
    AwaitUnlessHurried(kInfinity, 2, [&] { return is_drained_ || relay_.pid == 0; });
    is_finishing_ = true;
    TellEnd();
    AwaitUnlessHurried(kFinishSeconds, kHurriedFinishSeconds, [&] { return watcher_.pid == 0; });
    if (watcher_.pid == 0) return;
    ::kill(watcher_.pid, SIGKILL);
    Say("the watcher did not finish in time, so the job was not judged in full");
  }

  void AwaitUnlessHurried(double seconds, double hurried, const std::function<bool()>& holds) {
    AwaitUntil(After(seconds), [&] { return holds() || was_asked_to_end_; });
    if (was_asked_to_end_) AwaitUntil(After(hurried), holds);
  }

  void AwaitUntil(SteadyTime deadline, const std::function<bool()>& holds) {
    while (!holds() && Now() < deadline) Await(deadline);
  }

  // Handles what has happened, or else waits until something does.
  void Await(SteadyTime deadline) {
    using std::chrono::milliseconds;
    const auto left = std::clamp(std::chrono::ceil<milliseconds>(deadline - Now()), milliseconds(0),
                                 milliseconds(60'000));
    std::array<pollfd, 3> waited = {{{signals_.get(), POLLIN},
                                     {relay_.link.descriptor(), POLLIN},
                                     {watcher_.link.descriptor(), POLLIN}}};
    ::poll(waited.data(), waited.size(), static_cast<int>(left.count()));
    for (signalfd_siginfo signal{}; ::read(signals_.get(), &signal, sizeof signal) > 0;) {
      OnSignal(static_cast<int>(signal.ssi_signo), signal.ssi_code == SI_KERNEL);
    }
    TakeNotes();
    Reap();
  }

  void OnSignal(int signal, bool is_from_terminal) {
    constexpr double kSecondsToResume = 10;
    if (signal == SIGCONT) trusts_silence_at_ = After(kSecondsToResume);
    if (signal == SIGWINCH) {
      for (const Channel& channel : channels_) channel.CopyWindowSize();
    }
    was_asked_to_end_ = was_asked_to_end_ || AsksToEnd(signal);
    const bool is_for_job = AsksToEnd(signal) || signal == SIGUSR1 || signal == SIGUSR2 ||
                            signal == SIGALRM || signal == SIGWINCH;
    // The terminal sent it to the job too, and a second Ctrl-C often means "do not save".
    const bool has_it = is_from_terminal && (signal == SIGINT || signal == SIGQUIT) &&
                        ::getpgid(job_.pid()) == ::getpgrp();
    if (!is_for_job || has_it || job_status_) return;
    ::kill(job_.pid(), signal);
    if (AsksToEnd(signal)) passed_on_ = signal;
  }

  void TakeNotes() {
    for (Helper* helper : {&relay_, &watcher_}) {
      while (const std::optional<Note> note = helper->link.Receive()) OnNote(*note);
    }
  }

  void OnNote(const Note& note) {
    using enum Note::Kind;
    is_ready_ = is_ready_ || note.kind == kReady;
    is_drained_ = is_drained_ || note.kind == kDrained;
    was_stopped_ = was_stopped_ || note.kind == kStoppedByAction;
    if (note.kind == kReaderGone) channels_.at(std::stoul(note.text)).our_end = Descriptor();
    if (note.kind == kLogFailed) {
      has_lost_output_ = true;
      Say("warning: the job's output is no longer judged: " + note.text);
    }
    if (note.kind == kStopForSilence && (has_lost_output_ || Now() < trusts_silence_at_)) {
      Say(fmt::format("not stopping the job for {}, since {}", note.text,
                      has_lost_output_ ? "its output is not read" : "it was suspended"));
    } else if (note.kind == kStop || note.kind == kStopForSilence) {
      if (stopping_rule_.empty()) stopping_rule_ = note.text;
    }
  }

  void Reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      TakeNotes();  // Its last ones.
      inherited_.erase(pid);
      if (pid == job_.pid()) job_status_ = status;
      if (pid == watcher_.pid) OnWatcherEnd(status);
      if (pid != relay_.pid) continue;
      relay_.pid = 0;
      if (status == 0) continue;
      relay_.starts < kMostStarts ? StartRelay() : channels_.clear();
    }
  }

  void OnWatcherEnd(int status) {
    watcher_.pid = 0;
    const int code = ExitStatusOf(status);
    if (code == kExitUsage ? !has_started_ : is_finishing_ && code <= kExitNotJudged) {
      verdict_ = code;
      return;
    }
    const bool tries_again = watcher_.starts < kMostStarts;
    Say(fmt::format(
        "warning: the watcher ended with {}; {}",
        WIFSIGNALED(status) ? SignalName(WTERMSIG(status)) : fmt::format("status {}", code),
        tries_again ? "starting it again" : "the job goes on unwatched"));
    if (tries_again) StartWatcher();
  }

  const Supervision& plan_;
  std::ostream& err_;
  std::set<pid_t> inherited_;  // Children of a shell that made way for us with `exec`.
  Descriptor signals_;
  std::vector<Channel> channels_;
  Job job_;
  Helper relay_;
  Helper watcher_;

  std::optional<int> job_status_;
  std::optional<int> verdict_;
  std::string stopping_rule_;
  int passed_on_ = 0;  // The last signal that asked the job to end.
  SteadyTime trusts_silence_at_;
  bool is_ready_ = false;
  bool has_started_ = false;
  bool has_lost_output_ = false;
  bool was_asked_to_end_ = false;
  bool was_stopped_ = false;
  bool is_draining_ = false;
  bool is_drained_ = false;
  bool is_finishing_ = false;
};

}  // namespace

Outcome Supervise(const Supervision& supervision, std::ostream& err) {
  return Supervisor(supervision, err).Run();
}

}  // namespace trainrules::exec
