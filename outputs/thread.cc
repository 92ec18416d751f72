#include "outputs/thread.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <climits>
#include <csignal>

namespace trainrules {

SteadyTime After(double seconds) {
  if (!(seconds < 1e9)) return SteadyTime::max();
  return Now() +
         std::chrono::duration_cast<SteadyTime::duration>(std::chrono::duration<double>(seconds));
}

std::thread StartThread(std::function<void()> body) {
  // The mask is inherited, which leaves no moment in which the thread lacks it.
  struct BlockedSignals {
    BlockedSignals() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const blocked;
  return std::thread(std::move(body));
}

Alarm::Alarm() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) FailWithErrno("cannot create an event descriptor");
}

void Alarm::Wake() { ::eventfd_write(event_.get(), 1); }

void Alarm::Stop() {
  stopped_ = true;
  Wake();
}

void Alarm::Wait(SteadyTime deadline) {
  if (stopped_) return;
  const int64_t left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Now()).count();
  pollfd event{event_.get(), POLLIN, 0};
  ::poll(&event, 1, static_cast<int>(std::clamp<int64_t>(left, 0, INT_MAX)));
  eventfd_t ignored = 0;
  ::eventfd_read(event_.get(), &ignored);
}

}  // namespace trainrules
