#include "collectors/cupti/client.h"

#include <cupti_driver_cbid.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <stdexcept>

namespace trainrules::cupti {
namespace {

// Never CUPTI_ACTIVITY_KIND_KERNEL, which makes kernels run one at a time.
constexpr std::array kKinds = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                               CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
constexpr CUpti_CallbackId kIdleCall = CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion;
// CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, which older headers lack.
constexpr auto kBufferForEachThread = static_cast<CUpti_ActivityAttribute>(9);

// The buffer callbacks have no argument to carry it.
std::atomic<Inbox*> the_inbox = nullptr;
// CUPTI may call back in a forked child, where the inbox's locks can be held for ever.
std::atomic<pid_t> inbox_process = 0;
thread_local CallNumber last_call = kNoCall;

void CUPTIAPI OnCall(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/,
                     const void* data) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  last_call = static_cast<const CUpti_CallbackData*>(data)->correlationId;
}

void CUPTIAPI OnBufferWanted(uint8_t** buffer, size_t* bytes, size_t* most_records) {
  try {
    *buffer = getpid() == inbox_process ? the_inbox.load()->Lend() : nullptr;
  } catch (...) {
    *buffer = nullptr;
  }
  *bytes = *buffer == nullptr ? 0 : Inbox::kBufferBytes;
  *most_records = 0;
}

void CUPTIAPI OnBufferDone(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer,
                           size_t /*bytes*/, size_t valid_bytes) {
  try {
    if (getpid() == inbox_process) the_inbox.load()->TakeBack(buffer, valid_bytes);
  } catch (...) {
    // An exception would end the trainer. The buffer stays lent, so no step is taken for whole.
  }
}

}  // namespace

Client::Client(const std::string& library) : api_(Api::Load(library)) {
  const CUptiResult subscribed = api_.subscribe(&subscriber_, OnCall, nullptr);
  if (subscribed == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw std::runtime_error("another profiler or debugger is using CUPTI");
  }
  api_.Check(subscribed, "cuptiSubscribe");

  // In a buffer that threads share, the record of a call would wait behind unfinished kernels.
  uint8_t yes = 1;
  size_t bytes = sizeof yes;
  const bool has_own_buffer =
      api_.enable_driver_api != nullptr &&
      api_.set_attribute(kBufferForEachThread, &bytes, &yes) == CUPTI_SUCCESS;

  the_inbox = &inbox_;
  inbox_process = getpid();
  if (const CUptiResult result = api_.register_callbacks(OnBufferWanted, OnBufferDone);
      result != CUPTI_SUCCESS) {
    Leave();
    api_.Check(result, "cuptiActivityRegisterCallbacks");
  }
  can_number_calls_ =
      api_.get_driver_version != nullptr &&
      api_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, kIdleCall) == CUPTI_SUCCESS;
  records_calls_ =
      can_number_calls_ && has_own_buffer && api_.enable_driver_api(kIdleCall, 1) == CUPTI_SUCCESS;
}

Nanos Client::Now() const {
  uint64_t time = 0;
  api_.get_timestamp(&time);
  return static_cast<Nanos>(time);
}

CallNumber Client::NumberACall() const {
  last_call = kNoCall;
  int ignored = 0;
  if (can_number_calls_) api_.get_driver_version(&ignored);
  return last_call;
}

void Client::StartTracing() {
  for (const CUpti_ActivityKind kind : kKinds) api_.Check(api_.enable(kind), "cuptiActivityEnable");
}

void Client::StopTracing() {
  for (const CUpti_ActivityKind kind : kKinds) api_.disable(kind);
}

// Not cuptiFinalize, after which a process with CUDA graphs can crash.
void Client::Leave() { api_.unsubscribe(subscriber_); }

bool Client::Flush() {
  const uint64_t refusals = inbox_.refusals();
  if (records_calls_) inbox_.Await(NumberACall());
  flushed_ = Clock::now();
  api_.flush_all(0);
  if (inbox_.HasAwaitedCall()) return has_heard_own_call_ = true;
  // Silence tells nothing where such a record has never come, or had no buffer to come in.
  return !has_heard_own_call_ || inbox_.refusals() > refusals;
}

void Client::FlushByForce() { api_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }

// Drops are counted last, so that none is missed from before `complete_until`.
Delivery Client::Take() {
  Delivery delivery = inbox_.Take(flushed_);
  size_t dropped = 0;
  if (api_.get_dropped_records(nullptr, 0, &dropped) == CUPTI_SUCCESS) delivery.dropped += dropped;
  return delivery;
}

}  // namespace trainrules::cupti
