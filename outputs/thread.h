#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "outputs/descriptor.h"

namespace trainrules {

using SteadyTime = std::chrono::steady_clock::time_point;

inline SteadyTime Now() { return std::chrono::steady_clock::now(); }
// SteadyTime::max() for more seconds than the clock can count.
SteadyTime After(double seconds);

// Blocks all signals in the new thread, so that it neither takes the watcher's nor dies of SIGPIPE.
std::thread StartThread(std::function<void()> body);

// Lets a thread sleep, or wait on sockets, until there is work or it has to stop.
class Alarm {
 public:
  Alarm();

  void Wake();
  void Stop();
  bool stopped() const { return stopped_; }
  // Returns at the deadline, or at once if Wake or Stop was called since it last returned.
  void Wait(SteadyTime deadline = SteadyTime::max());
  // Readable whenever Wait would return at once.
  int descriptor() const { return event_.get(); }

 private:
  Descriptor event_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace trainrules
