#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "collectors/cupti/api.h"
#include "collectors/cupti/work.h"

namespace trainrules::cupti {

// Lends CUPTI its buffers, and keeps what comes back in them until it is taken. For any thread.
class Inbox {
 public:
  // Small, since a busy GPU's buffer comes back only when it is full: about 1,200 kernels.
  static constexpr size_t kBufferBytes = 256 << 10;
  static constexpr size_t kMostBuffers = 256;
  static constexpr size_t kMostWork = 250'000;

  explicit Inbox(const Api& api) : api_(api) {}

  // Null past the limit. CUPTI then drops records, and counts them.
  uint8_t* Lend();
  void TakeBack(uint8_t* buffer, size_t valid_bytes);
  uint64_t refusals() const { return refusals_; }

  // Watches for the record of this call to the driver.
  void Await(CallNumber call);
  bool HasAwaitedCall();

  // `flushed` is when the last flush began.
  Delivery Take(Clock::time_point flushed);

 private:
  void Decode(const CUpti_Activity& record);
  template <typename Record>
  void Add(const Record& record, std::string_view name, Activity activity);
  uint32_t NumberOf(std::string_view name);

  const Api& api_;

  // Apart from the rest, so that a launch which needs a buffer never waits for decoding.
  std::mutex lent_mutex_;
  std::map<uint8_t*, Clock::time_point> lent_;
  std::atomic<uint64_t> refusals_ = 0;

  std::mutex mutex_;
  Delivery delivery_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, uint32_t> numbers_;
  size_t name_bytes_ = 0;
  CallNumber awaited_ = kNoCall;
  bool has_awaited_call_ = false;
};

}  // namespace trainrules::cupti
