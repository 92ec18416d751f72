#include "readers/remote/poller.h"

#include <cmath>
#include <thread>
#include <utility>

namespace trainrules {

Poller::Poller(Look look) {
  std::thread([state = state_, look = std::move(look)] {
    std::unique_lock lock(state->mutex);
    while (!state->is_stopped) {
      const uint64_t asked = state->asked;
      const bool is_asked_for = asked != state->done;
      lock.unlock();
      const double pause = look(is_asked_for);
      lock.lock();
      state->done = asked;
      state->changed.notify_all();
      state->changed.wait_for(lock, std::chrono::duration<double>(pause),
                              [&] { return state->is_stopped || state->asked != asked; });
    }
  }).detach();
}

Poller::~Poller() {
  const std::lock_guard lock(state_->mutex);
  state_->is_stopped = true;
  state_->changed.notify_all();
}

Poller::Wait Poller::WaiterFor(uint64_t number) const {
  return [state = state_, number](double seconds) {
    std::unique_lock lock(state->mutex);
    const auto is_over = [&] { return state->is_stopped || state->done >= number; };
    if (std::isinf(seconds)) {
      state->changed.wait(lock, is_over);
    } else {
      state->changed.wait_for(lock, std::chrono::duration<double>(seconds), is_over);
    }
  };
}

Poller::Wait Poller::FirstLook() const { return WaiterFor(1); }

Poller::Wait Poller::AskForLook() const {
  const std::lock_guard lock(state_->mutex);
  state_->changed.notify_all();
  return WaiterFor(++state_->asked);
}

}  // namespace trainrules
