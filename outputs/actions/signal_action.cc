#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "model/format.h"
#include "outputs/actions/action.h"
#include "outputs/actions/process.h"

namespace trainrules {
namespace {

Process FindOrFail(pid_t pid) {
  if (pid == ::getpid()) throw std::runtime_error(fmt::format("process {} is the watcher", pid));
  const auto process = Process::Find(pid);
  if (!process) throw std::runtime_error(fmt::format("process {} is not running", pid));
  return *process;
}

class SignalAction : public Action {
 public:
  explicit SignalAction(const ActionSpec& spec)
      : spec_(spec),
        pid_(ParsePid(spec.pid.value)),
        named_(pid_ ? Process::Find(*pid_) : std::nullopt) {
    if (spec.checkpoint_signal != 0) {
      stages_.push_back({"checkpoint", spec.checkpoint_signal, spec.grace_seconds});
    }
    const bool may_kill = IsFinite(spec.kill_after_seconds) && spec.stop_signal != SIGKILL;
    stages_.push_back({"stop", spec.stop_signal, may_kill ? spec.kill_after_seconds : 0});
    if (may_kill) stages_.push_back({"kill", SIGKILL, 0});
  }

  // A stage's detail is its time and the process, so that another watcher can go on from there.
  void Run(Turn& turn) const override {
    std::optional<Process> process;
    double due = 0;
    auto stage = stages_.begin();
    for (auto earlier = stages_.begin(); earlier != stages_.end(); ++earlier) {
      const auto detail = turn.Begun(earlier->name);
      if (!detail) continue;
      process = Process::FindAgain(detail->substr(detail->find(' ') + 1));
      if (!process) return;
      due = std::min(std::strtod(detail->c_str(), nullptr), WallClock()) + earlier->wait_seconds;
      stage = earlier + 1;
    }
    if (!process) process = Target(turn.notice());

    for (; stage != stages_.end(); ++stage) {
      for (const SteadyTime end = After(due - WallClock()); Now() < end && process->IsRunning();) {
        turn.Sleep(0.05);
        turn.InterruptIfCalledOff();
      }
      const std::string detail = fmt::format("{:.3f} {}", WallClock(), process->Identity());
      if (!process->IsRunning() || !turn.Begin(stage->name, detail) ||
          !process->Signal(stage->signal)) {
        turn.Say(fmt::format("process {} has ended", process->pid()));
        return;
      }
      turn.Say(fmt::format("sent {} to process {}", SignalName(stage->signal), process->pid()));
      due = WallClock() + stage->wait_seconds;
    }
  }

  std::string Describe(const Notice& notice) const override {
    std::string text = fmt::format("send process {}", Target(notice).pid());
    for (const Stage& stage : stages_) {
      text += " " + SignalName(stage.signal);
      if (&stage != &stages_.back()) text += ", after " + FormatDuration(stage.wait_seconds);
    }
    return text;
  }

 private:
  struct Stage {
    std::string name;
    int signal;
    double wait_seconds;  // Before the next stage.
  };

  Process Target(const Notice& notice) const {
    const Process process = pid_ ? Named() : FromPidFile();
    if (process.StartTime() > notice.raised_at) {
      throw std::runtime_error(
          fmt::format("process {} began after the alert, so it is left alone", process.pid()));
    }
    return process;
  }

  Process Named() const {
    const Process process = FindOrFail(*pid_);
    if (named_ && named_->IsRunning()) return process;
    throw std::runtime_error(
        fmt::format("pid {} has gone to another process, which is left alone", *pid_));
  }

  Process FromPidFile() const {
    // For coarse time stamps, and a file server whose clock is a little behind.
    constexpr double kSlackSeconds = 2;
    const std::string& shown = spec_.path.written;
    std::optional<pid_t> pid;
    struct stat status {};
    try {
      const Descriptor file = Descriptor::Open(spec_.path.value, O_RDONLY | O_NONBLOCK);
      pid = ParsePid(file.ReadSmall());
      if (::fstat(file.get(), &status) != 0) FailWithErrno("cannot read the file");
    } catch (const std::system_error& error) {
      throw std::runtime_error(shown + ": " + error.what());
    }
    if (!pid) throw std::runtime_error(shown + " must hold one pid above 0");
    const Process process = FindOrFail(*pid);
    if (process.StartTime() > static_cast<double>(status.st_mtim.tv_sec) + kSlackSeconds) {
      throw std::runtime_error(
          fmt::format("process {} began after {} was written, so it is left alone", *pid, shown));
    }
    return process;
  }

  const ActionSpec& spec_;
  std::optional<pid_t> pid_;
  std::optional<Process> named_;  // What had that pid when the config was read.
  std::vector<Stage> stages_;
};

}  // namespace

std::unique_ptr<Action> MakeSignalAction(const ActionSpec& spec) {
  return std::make_unique<SignalAction>(spec);
}

}  // namespace trainrules
