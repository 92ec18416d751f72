#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "readers/discovery.h"

namespace trainrules {

// Finds out, on a thread of its own, which files there are and which have changed. It always polls,
// idle files less often. A file system that hangs holds up no caller.
class Monitor {
 public:
  struct Options {
    std::vector<std::string> roots;  // They need not exist yet.
    // These two are called on the monitor's thread, even after the monitor has gone if that hung.
    std::function<Discovery()> discover;
    std::function<void()> on_news;
    bool use_events = true;
  };
  struct News {
    std::shared_ptr<const Discovery> found;  // If the sources have been searched again.
    std::vector<double> marker_times;        // When each of its end markers was written.
    std::set<std::string> changed;           // Paths, as in its plans.
    uint64_t looks = 0;                      // The latest LookAtAll that this answers.
  };

  explicit Monitor(Options options);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  // All since the last call.
  News Take();
  // Asks for a new search, which comes once the last has had its share of the time.
  void SearchSoon();
  // Asks for a new search and a look at every file, due or not. Returns the number of this request.
  uint64_t LookAtAll();

 private:
  class Worker;

  std::shared_ptr<Worker> worker_;
  std::thread thread_;
};

}  // namespace trainrules
