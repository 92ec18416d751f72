#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>

#include "collectors/collector.h"

namespace trainrules {

// Asks one source at its pace and logs the answers. It has a thread of its own, since a sick GPU
// can block a call for ever.
class Sampler {
 public:
  // Both are called on that thread, and never once it has been stopped.
  struct Listeners {
    std::function<void(const std::string&)> say;  // Each failure once, however often it recurs.
    std::function<void(const Readings&)> observe;
  };

  Sampler(const CollectorSource& source, Listeners listeners);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() { Stop(); }

  // Takes a last sample, which may show what ended the job. Waits for up to 2 s.
  void Stop();

 private:
  class Loop;

  std::shared_ptr<Loop> loop_;
  std::thread thread_;
};

}  // namespace trainrules
