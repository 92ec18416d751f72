#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "model/format.h"
#include "outputs/actions/action.h"
#include "outputs/actions/process.h"

namespace trainrules {
namespace {

// A file and not a pipe, so that nobody waits for a command that does not read it.
Descriptor InputHolding(std::string_view text) {
  Descriptor input(::memfd_create("alert", MFD_CLOEXEC));
  if (!input) FailWithErrno("cannot make the command's input");
  input.Write(text);
  ::lseek(input.get(), 0, SEEK_SET);
  return input;
}

// In a process group of its own, with the default signals and none of the watcher's descriptors.
pid_t Spawn(const ActionSpec& spec, const Descriptor& input) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  // The watcher's stdout is for results.
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  if (!spec.folder.empty()) posix_spawn_file_actions_addchdir_np(&files, spec.folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  std::vector<char*> arguments;
  arguments.reserve(spec.arguments.size() + 1);
  for (const Setting& argument : spec.arguments) {
    arguments.push_back(const_cast<char*>(argument.value.c_str()));
  }
  arguments.push_back(nullptr);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            "cannot run " + spec.arguments[0].written);
  }
  return pid;
}

class CommandAction : public Action {
 public:
  explicit CommandAction(const ActionSpec& spec) : spec_(spec) {}

  // A command that is still running when the watcher ends is left to finish.
  void Run(Turn& turn) const override {
    const Descriptor input = InputHolding(NoticeAsJsonLine(turn.notice()));
    if (!turn.Begin("run", "")) return;
    const pid_t pid = Spawn(spec_, input);
    const SteadyTime deadline = After(spec_.timeout_seconds);
    bool timed_out = false;
    int status = 0;
    while (::waitpid(pid, &status, WNOHANG) == 0) {
      if (!timed_out && Now() > deadline) {
        timed_out = true;
        ::kill(-pid, SIGKILL);
      }
      turn.Sleep(0.02);
    }
    if (timed_out) Fail("was killed after " + FormatDuration(spec_.timeout_seconds));
    if (WIFSIGNALED(status)) Fail("died of " + SignalName(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0) Fail(fmt::format("exited with status {}", WEXITSTATUS(status)));
    turn.Say("ran " + program());
  }

  std::string Describe(const Notice& /*notice*/) const override { return "run " + program(); }

 private:
  // The other arguments may be secrets.
  const std::string& program() const { return spec_.arguments[0].written; }

  [[noreturn]] void Fail(const std::string& how) const {
    throw std::runtime_error(program() + " " + how);
  }

  const ActionSpec& spec_;
};

}  // namespace

std::unique_ptr<Action> MakeCommandAction(const ActionSpec& spec) {
  return std::make_unique<CommandAction>(spec);
}

}  // namespace trainrules
