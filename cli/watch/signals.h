#pragma once

#include <csignal>

#include "outputs/descriptor.h"
#include "outputs/thread.h"

namespace trainrules {

// Takes the signals that a sidecar gets as events. They are blocked rather than handled, which also
// delivers them to PID 1. Create it before any thread, so that all threads inherit that.
class Signals {
 public:
  enum class Event : uint8_t { kNone, kStop, kReload };

  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  // Returns at the deadline, or sooner for a signal or the alarm.
  Event Wait(Alarm& alarm, SteadyTime deadline);

 private:
  sigset_t before_{};
  Descriptor descriptor_;
};

}  // namespace trainrules
