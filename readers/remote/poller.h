#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace trainrules {

// Looks at a server again and again, on a thread of its own. It stops when it is destroyed, without
// waiting for a look that hangs.
class Poller {
 public:
  // `look` returns the seconds until the next one, and must own all that it uses. `is_asked_for`
  // says that someone waits for it.
  using Look = std::function<double(bool is_asked_for)>;
  // Waits for a look, for at most that long, or until the poller has stopped.
  using Wait = std::function<void(double seconds)>;

  explicit Poller(Look look);
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller();

  Wait FirstLook() const;
  Wait AskForLook() const;

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    uint64_t asked = 1;
    uint64_t done = 0;
    bool is_stopped = false;
  };

  Wait WaiterFor(uint64_t number) const;

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace trainrules
