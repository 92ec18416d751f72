#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>

#include "outputs/thread.h"

namespace trainrules {

// Hands the page from the thread that can make it to the one that serves it. It is made only when
// someone asks, and so seldom that no number of requests takes much of the watcher's time.
class LivePage {
 public:
  // `wake` gets the making thread to call MakeIfAsked.
  explicit LivePage(std::function<void()> wake) : wake_(std::move(wake)) {}

  // Waits a moment for a fresh page, and then makes do with the last. Empty if there is none.
  std::string Get();
  void MakeIfAsked(const std::function<std::string()>& make);

 private:
  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable made_;
  bool is_asked_ = false;
  std::string page_;
  SteadyTime fresh_until_;
};

}  // namespace trainrules
