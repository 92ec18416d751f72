#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include "cli/exec/channel.h"

namespace trainrules::exec {

using Variables = std::vector<std::pair<std::string, std::string>>;

// The user's command. It keeps our stdin, terminal and process group, so Ctrl-C, Ctrl-Z and a
// debugger's prompt work as they do without us.
class Job {
 public:
  // Creates the process, which waits for Start. Call it while there is only one thread.
  // `signal_mask` is the one that it will run with. Throws std::system_error.
  Job(std::vector<std::string> words, const Variables& variables, std::vector<Channel>& channels,
      const sigset_t& signal_mask);

  pid_t pid() const { return pid_; }
  // Returns 0, or the errno of a command that cannot be run.
  int Start();
  // The process then ends without running anything, unless it was started. Also for a forked copy.
  void Close() { gate_ = Descriptor(); }

 private:
  pid_t pid_ = 0;
  Descriptor gate_;
};

// As a shell gives it: 128 plus the signal for a process that one ended.
int ExitStatusOf(int wait_status);

}  // namespace trainrules::exec
