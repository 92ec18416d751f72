#include "cli/watch/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace trainrules {

Signals::Signals() {
  sigset_t taken;
  sigemptyset(&taken);
  // Slurm sends USR1 or USR2 to a whole job before it ends. A closed stdout must not end the watch.
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE})
    sigaddset(&taken, signal);
  ::pthread_sigmask(SIG_BLOCK, &taken, &before_);
  descriptor_ = Descriptor(::signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!descriptor_) FailWithErrno("cannot take signals");
}

Signals::~Signals() {
  // Those that came while it was stopping would otherwise end the process now.
  for (signalfd_siginfo ignored{}; ::read(descriptor_.get(), &ignored, sizeof ignored) > 0;) {
  }
  ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

Signals::Event Signals::Wait(Alarm& alarm, SteadyTime deadline) {
  using std::chrono::milliseconds;
  const auto left = std::clamp(std::chrono::ceil<milliseconds>(deadline - Now()), milliseconds(0),
                               milliseconds(10'000));
  std::array<pollfd, 2> waited = {{{descriptor_.get(), POLLIN}, {alarm.descriptor(), POLLIN}}};
  ::poll(waited.data(), waited.size(), static_cast<int>(left.count()));
  if (waited[1].revents != 0) alarm.Wait(Now());
  signalfd_siginfo signal{};
  if (waited[0].revents == 0 || ::read(descriptor_.get(), &signal, sizeof signal) <= 0)
    return Event::kNone;
  if (signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT) return Event::kStop;
  return signal.ssi_signo == SIGHUP ? Event::kReload : Event::kNone;
}

}  // namespace trainrules
