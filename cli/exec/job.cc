#include "cli/exec/job.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

namespace trainrules::exec {

Job::Job(std::vector<std::string> words, const Variables& variables, std::vector<Channel>& channels,
         const sigset_t& signal_mask) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    FailWithErrno("cannot create a socket pair");
  }
  gate_ = Descriptor(ends[0]);
  const Descriptor inner(ends[1]);
  pid_ = ::fork();
  if (pid_ < 0) FailWithErrno("cannot start a process");
  if (pid_ > 0) {
    for (Channel& channel : channels) channel.job_end = Descriptor();
    return;
  }

  Close();
  for (const Channel& channel : channels) {
    for (const int stream : channel.streams) ::dup2(channel.job_end.get(), stream);
  }
  for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  ::sigprocmask(SIG_SETMASK, &signal_mask, nullptr);
  if (char go = 0; ::read(inner.get(), &go, 1) == 1) {
    ::execvp(arguments[0], arguments.data());
    const int error = errno;
    ::send(inner.get(), &error, sizeof error, MSG_NOSIGNAL);
  }
  ::_exit(127);
}

int Job::Start() {
  int error = 0;
  // A command that starts closes its end, so nothing comes.
  if (::send(gate_.get(), "", 1, MSG_NOSIGNAL) == 1) ::recv(gate_.get(), &error, sizeof error, 0);
  Close();
  return error;
}

int ExitStatusOf(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace trainrules::exec
