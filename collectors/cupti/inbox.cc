#include "collectors/cupti/inbox.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <memory>
#include <utility>

#include "model/cupti_log.h"

namespace trainrules::cupti {
namespace {

// CUDA 12.9. An earlier CUPTI can crash if it is refused a buffer.
constexpr uint32_t kFirstVersionToTakeRefusal = 27;
constexpr size_t kMostNameBytes = 16 << 20;

// Indexed by CUpti_ActivityMemcpyKind.
constexpr auto kCopyNames = std::to_array<std::string_view>(
    {"Memcpy", "Memcpy HtoD", "Memcpy DtoH", "Memcpy HtoA", "Memcpy AtoH", "Memcpy AtoA",
     "Memcpy AtoD", "Memcpy DtoA", "Memcpy DtoD", "Memcpy HtoH", "Memcpy PtoP"});

using Buffer = std::unique_ptr<uint8_t, decltype([](uint8_t* bytes) { std::free(bytes); })>;

template <typename Record>
const Record& As(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

}  // namespace

uint8_t* Inbox::Lend() {
  const std::lock_guard lock(lent_mutex_);
  if (lent_.size() >= kMostBuffers && api_.version >= kFirstVersionToTakeRefusal) {
    ++refusals_;
    return nullptr;
  }
  Buffer buffer(static_cast<uint8_t*>(std::malloc(kBufferBytes)));
  if (buffer) lent_.emplace(buffer.get(), Clock::now());
  return buffer.release();
}

void Inbox::TakeBack(uint8_t* buffer, size_t valid_bytes) {
  if (const std::lock_guard lock(lent_mutex_); !lent_.contains(buffer)) {
    return;  // Another client lent it, before the callbacks were ours.
  }
  try {
    const std::lock_guard lock(mutex_);
    CUpti_Activity* record = nullptr;
    CUptiResult result = CUPTI_SUCCESS;
    while ((result = api_.get_next_record(buffer, valid_bytes, &record)) == CUPTI_SUCCESS) {
      Decode(*record);
    }
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) ++delivery_.dropped;
  } catch (const std::bad_alloc&) {
    const std::lock_guard lock(mutex_);
    ++delivery_.dropped;
  }
  // Only now, so that no step looks complete before its records are here.
  const Buffer owned(buffer);
  const std::lock_guard lock(lent_mutex_);
  lent_.erase(buffer);
}

// Each is read as an old version of its struct, whose fields the later versions keep in place.
void Inbox::Decode(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
      const auto& kernel = As<CUpti_ActivityKernel4>(record);
      Add(kernel, kernel.name != nullptr ? kernel.name : "(unnamed)", Activity::kKernel);
      break;
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = As<CUpti_ActivityMemcpy>(record);
      if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH) break;
      const bool is_to_device = copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ||
                                copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA;
      Add(copy, kCopyNames[copy.copyKind < kCopyNames.size() ? copy.copyKind : 0],
          is_to_device ? Activity::kCopyToDevice : Activity::kCopy);
      break;
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      Add(As<CUpti_ActivityMemcpyPtoP>(record), kCopyNames.back(), Activity::kCopy);
      break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      Add(As<CUpti_ActivityMemset>(record), "Memset", Activity::kFill);
      break;
    case CUPTI_ACTIVITY_KIND_DRIVER:
      has_awaited_call_ =
          has_awaited_call_ || As<CUpti_ActivityAPI>(record).correlationId == awaited_;
      break;
    default:
      break;
  }
}

template <typename Record>
void Inbox::Add(const Record& record, std::string_view name, Activity activity) {
  // A record that was flushed unfinished, or found no room on the device, has zeros for times.
  const bool is_timed = record.start > 0 && record.start <= record.end &&
                        record.end <= static_cast<uint64_t>(kLatestNanos);
  if (!is_timed || record.deviceId > UINT16_MAX || delivery_.work.size() == kMostWork) {
    ++delivery_.dropped;
    return;
  }
  const Period period{static_cast<Nanos>(record.start), static_cast<Nanos>(record.end)};
  delivery_.work.push_back(
      {{period, NumberOf(name), static_cast<uint16_t>(record.deviceId), activity},
       record.correlationId});
}

// The text is copied, as CUPTI's need not outlive the kernel's module.
uint32_t Inbox::NumberOf(std::string_view name) {
  auto known = numbers_.find(name);
  if (known == numbers_.end() &&
      (names_.size() + 1 >= kMostNames || name_bytes_ + name.size() > kMostNameBytes)) {
    name = "(other kernels)";
    known = numbers_.find(name);
  }
  if (known != numbers_.end()) return known->second;
  // Numbers and delivered names must stay in step, even if memory runs out in between.
  delivery_.new_names.reserve(std::bit_ceil(delivery_.new_names.size() + 1));
  std::string copy(name);
  const auto number = static_cast<uint32_t>(names_.size());
  names_.push_back(copy);
  delivery_.new_names.push_back(std::move(copy));
  name_bytes_ += name.size();
  numbers_.emplace(names_.back(), number);
  return number;
}

void Inbox::Await(CallNumber call) {
  const std::lock_guard lock(mutex_);
  awaited_ = call;
  has_awaited_call_ = false;
}

bool Inbox::HasAwaitedCall() {
  const std::lock_guard lock(mutex_);
  return has_awaited_call_;
}

// A record gets its place in a buffer at the launch, so all that is missing is in those still lent.
Delivery Inbox::Take(Clock::time_point flushed) {
  Clock::time_point complete_until = flushed;
  {
    const std::lock_guard lock(lent_mutex_);
    for (const auto& [buffer, since] : lent_) complete_until = std::min(complete_until, since);
  }
  const std::lock_guard lock(mutex_);
  delivery_.complete_until = complete_until;
  return std::exchange(delivery_, {});
}

}  // namespace trainrules::cupti
