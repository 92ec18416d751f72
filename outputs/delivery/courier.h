#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "outputs/channels/channel.h"
#include "outputs/delivery/counts.h"
#include "outputs/delivery/outbox.h"

namespace trainrules {

// Empties one output's queue on a thread of its own, in order and at the pace that the receiver
// allows.
class Courier {
 public:
  Courier(OutputSpec spec, Outbox& outbox, Log log);
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  ~Courier();

  const OutputSpec& spec() const { return spec_; }
  // The queue may have grown.
  void Wake() { alarm_.Wake(); }
  // Cuts a backoff short, though not a wait that the receiver asked for.
  void RetryNow();
  // While it hurries, backoffs stay short.
  void Hurry(bool hurries) { hurries_ = hurries; }
  // Whether waiting can get more sent by then.
  bool CanProgressBy(SteadyTime deadline) const;
  OutputCounts Counts() const;
  // Starts what the destructor waits for.
  void Stop();

 private:
  void Work();
  // Returns when there is next something to do.
  SteadyTime Turn();
  Outbox::NoticePointer NextResend();
  void Deliver(const Notice& notice, bool is_resend);
  void BackOff(const Outcome& outcome);

  const OutputSpec spec_;
  Outbox& outbox_;
  Log log_;

  // The thread's own.
  int failures_in_a_row_ = 0;
  SteadyTime resend_at_;
  std::deque<Outbox::NoticePointer> resends_;

  mutable std::mutex mutex_;
  OutputCounts counts_;
  SteadyTime allowed_at_;  // By the rate limit and Retry-After.
  SteadyTime retry_at_;

  std::atomic<bool> hurries_ = false;
  Alarm alarm_;
  Alarm abort_;
  std::thread thread_;
};

}  // namespace trainrules
