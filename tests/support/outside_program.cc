#include "tests/support/outside_program.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "outputs/descriptor.h"
#include "tests/support/receiver.h"

namespace trainrules::testing {

namespace fs = std::filesystem;

OutsideProgram::OutsideProgram(std::vector<std::string> words, const std::string& input) {
  const fs::path build = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  if (const fs::path path = build / "test-programs" / words[0]; fs::exists(path)) words[0] = path;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const Descriptor in = Descriptor::Open(dir_.Write("input", input), O_RDONLY);
  const Descriptor out = Descriptor::Open(dir_.Write("output", ""), O_WRONLY | O_APPEND);
  const std::string failure = "cannot run " + words[0] + "; ./dev test installs it\n";

  pid_ = ::fork();
  if (pid_ < 0) FailWithErrno("cannot fork");
  if (pid_ > 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::dup2(in.get(), STDIN_FILENO);
  ::dup2(out.get(), STDOUT_FILENO);
  ::dup2(out.get(), STDERR_FILENO);
  ::execvp(arguments[0], arguments.data());
  std::ignore = ::write(STDERR_FILENO, failure.data(), failure.size());
  ::_exit(127);
}

OutsideProgram::~OutsideProgram() {
  if (!IsRunning()) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void OutsideProgram::AwaitOutput(const std::string& text) {
  const auto is_there = [&] { return output().find(text) != std::string::npos; };
  Eventually([&] { return is_there() || !IsRunning(); });
  if (!is_there()) throw std::runtime_error("no '" + text + "' in: " + output());
}

bool OutsideProgram::IsRunning() {
  if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

int OutsideProgram::Wait() {
  if (!Eventually([&] { return !IsRunning(); })) {
    throw std::runtime_error("the program did not end: " + output());
  }
  return *status_;
}

}  // namespace trainrules::testing
