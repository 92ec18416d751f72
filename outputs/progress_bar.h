#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <ostream>

#include "outputs/terminal.h"

namespace trainrules {

// Appears on an interactive terminal once reading has taken a noticeable time, and is erased at
// the end. Safe to use from several threads.
class ProgressBar {
 public:
  using Clock = std::chrono::steady_clock;

  ProgressBar(std::ostream& stream, const Terminal& terminal, uint64_t total_bytes,
              Clock::duration delay = std::chrono::milliseconds(400));
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Advance(uint64_t bytes);

 private:
  std::ostream& stream_;
  Terminal terminal_;
  uint64_t total_;
  std::mutex mutex_;
  uint64_t done_ = 0;
  Clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace trainrules
