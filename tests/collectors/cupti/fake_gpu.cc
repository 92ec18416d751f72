// Stands for both libcuda and libcupti, and behaves as CUPTI's header describes. Records are laid
// out by the toolkit's newest structs, and walked by the real libcupti.

#include "tests/collectors/cupti/fake_gpu.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace trainrules::fake_gpu {
namespace {

#if CUPTI_API_VERSION >= 130000
using KernelRecord = CUpti_ActivityKernel10;
using CopyRecord = CUpti_ActivityMemcpy6;
#else
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
#endif

struct Buffer {
  uint8_t* bytes = nullptr;
  size_t size = 0;
  pid_t thread = 0;
  size_t used = 0;
  std::vector<std::pair<size_t, uint64_t>> ends;  // Each record's offset, and when it is finished.
};

struct Gpu {
  std::mutex mutex;
  uint64_t now = 1'700'000'000'000'000'000;
  uint32_t calls = UINT32_MAX - 20;  // So that every test sees them wrap around.
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> stream_ends;
  std::set<CUpti_ActivityKind> kinds;
  std::list<Buffer> buffers;
  size_t dropped = 0;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  CUpti_CallbackFunc subscriber = nullptr;
  bool calls_back = false;
  bool records_calls = false;
  std::atomic<bool> is_frozen = false;
};

Gpu& gpu = *new Gpu;

template <typename Function>
Function Real(const char* name) {
  return reinterpret_cast<Function>(dlsym(dlopen(REAL_LIBCUPTI, RTLD_NOW | RTLD_DEEPBIND), name));
}

bool Fails(std::string_view function) {
  const char* name = std::getenv("FAKE_GPU_FAIL");
  return name != nullptr && name == function;
}

uint32_t Version() {
  const char* text = std::getenv("FAKE_GPU_VERSION");
  return text == nullptr ? CUPTI_API_VERSION : static_cast<uint32_t>(std::stoul(text));
}

uint32_t NextCall() { return ++gpu.calls == 0 ? ++gpu.calls : gpu.calls; }

// The least room in which the real walker finds a record of this kind.
size_t SizeOf(CUpti_ActivityKind kind) {
  static auto& sizes = *new std::map<CUpti_ActivityKind, size_t>;
  size_t& size = sizes[kind];
  alignas(8) std::array<uint8_t, 1024> bytes{};
  std::memcpy(bytes.data(), &kind, sizeof kind);
  for (size_t tried = 8; size == 0; tried += 8) {
    if (tried > bytes.size()) std::abort();
    CUpti_Activity* record = nullptr;
    if (cuptiActivityGetNextRecord(bytes.data(), tried, &record) == CUPTI_SUCCESS) size = tried;
  }
  return size;
}

template <typename Record>
void Store(const Record& record, uint64_t finished) {
  const size_t size = SizeOf(record.kind);
  auto buffer = std::ranges::find_if(gpu.buffers, [&, thread = gettid()](const Buffer& b) {
    return b.thread == thread && b.used + size <= b.size;
  });
  if (buffer == gpu.buffers.end()) {
    Buffer fresh{.thread = gettid()};
    size_t most_records = 0;
    gpu.request(&fresh.bytes, &fresh.size, &most_records);
    if (fresh.bytes == nullptr && Version() < 27) std::abort();
    if (fresh.bytes == nullptr) {
      ++gpu.dropped;
      return;
    }
    buffer = gpu.buffers.insert(buffer, fresh);
  }
  std::memset(buffer->bytes + buffer->used, 0, size);
  std::memcpy(buffer->bytes + buffer->used, &record, std::min(size, sizeof record));
  buffer->ends.emplace_back(buffer->used, finished);
  buffer->used += size;
}

template <typename Record>
void Trace(Record record, const Launch& launch) {
  uint64_t& stream_end = gpu.stream_ends[{launch.device, launch.stream}];
  record.start = std::max(gpu.now, stream_end);
  record.end = stream_end = record.start + launch.length * 1000;
  record.deviceId = launch.device;
  record.streamId = launch.stream;
  record.correlationId = NextCall();
  if (gpu.kinds.contains(record.kind)) Store(record, record.end);
}

void TraceCopy(uint8_t direction, const Launch& launch) {
  Trace(CopyRecord{.kind = CUPTI_ACTIVITY_KIND_MEMCPY, .copyKind = direction}, launch);
}

}  // namespace

void Run(const Launch& launch) {
  const std::lock_guard lock(gpu.mutex);
  switch (launch.job) {
    case Job::kKernel:
      Trace(KernelRecord{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = launch.name},
            launch);
      break;
    case Job::kCopyToDevice:
      TraceCopy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, launch);
      break;
    case Job::kCopyToHost:
      TraceCopy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, launch);
      break;
    case Job::kHostCopy:
      TraceCopy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, launch);
      break;
    case Job::kCopyToPeer:
      Trace(CUpti_ActivityMemcpyPtoP4{.kind = CUPTI_ACTIVITY_KIND_MEMCPY2}, launch);
      break;
    case Job::kFill:
      Trace(CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET}, launch);
      break;
  }
  gpu.now += launch.then_wait * 1000;
}

void Wait(uint64_t time) {
  const std::lock_guard lock(gpu.mutex);
  gpu.now += time * 1000;
}

void Synchronise() {
  const std::lock_guard lock(gpu.mutex);
  for (const auto& [stream, end] : gpu.stream_ends) gpu.now = std::max(gpu.now, end);
}

void Drop(uint64_t records) {
  const std::lock_guard lock(gpu.mutex);
  gpu.dropped += records;
}

void TakeOver() {
  cuptiActivityRegisterCallbacks(
      [](uint8_t** bytes, size_t* size, size_t* /*most_records*/) {
        *size = 1 << 16;
        *bytes = static_cast<uint8_t*>(std::malloc(*size));
      },
      [](CUcontext, uint32_t, uint8_t*, size_t, size_t) {});
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void Freeze() { gpu.is_frozen = true; }

bool IsTracing() {
  const std::lock_guard lock(gpu.mutex);
  return gpu.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

bool IsSubscribed() {
  const std::lock_guard lock(gpu.mutex);
  return gpu.subscriber != nullptr;
}

uint64_t LentBuffers() {
  const std::lock_guard lock(gpu.mutex);
  return gpu.buffers.size();
}

// The parameters have the headers' names.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUresult cuDriverGetVersion(int* driverVersion) {
  const std::lock_guard lock(gpu.mutex);
  const CUpti_CallbackData data{.correlationId = NextCall()};
  if (gpu.subscriber != nullptr && gpu.calls_back) {
    gpu.subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion,
                   &data);
  }
  if (gpu.records_calls) {
    Store(
        CUpti_ActivityAPI{.kind = CUPTI_ACTIVITY_KIND_DRIVER, .correlationId = data.correlationId},
        0);
  }
  *driverVersion = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity** record) {
  static const auto walk =
      Real<decltype(&cuptiActivityGetNextRecord)>("cuptiActivityGetNextRecord");
  return walk(buffer, validBufferSizeBytes, record);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** str) {
  return Real<decltype(&cuptiGetResultString)>("cuptiGetResultString")(result, str);
}

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = Version();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  const std::lock_guard lock(gpu.mutex);
  *timestamp = gpu.now;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc callback,
                           void* /*userdata*/) {
  const std::lock_guard lock(gpu.mutex);
  if (Fails(__func__) || gpu.subscriber != nullptr)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  gpu.subscriber = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  const std::lock_guard lock(gpu.mutex);
  gpu.subscriber = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
  if (Fails(__func__)) return CUPTI_ERROR_UNKNOWN;
  gpu.calls_back = enable != 0 && domain == CUPTI_CB_DOMAIN_DRIVER_API &&
                   cbid == CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId cbid, uint8_t enable) {
  if (Fails(__func__)) return CUPTI_ERROR_UNKNOWN;
  gpu.records_calls = enable != 0 && cbid == CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t* /*valueSize*/,
                                      void* /*value*/) {
  return attr == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER ? CUPTI_SUCCESS
                                                                : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
  if (Fails(__func__)) return CUPTI_ERROR_UNKNOWN;
  const std::lock_guard lock(gpu.mutex);
  gpu.request = funcBufferRequested;
  gpu.complete = funcBufferCompleted;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (Fails(__func__) && kind == CUPTI_ACTIVITY_KIND_MEMSET)
    return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  if (kind == CUPTI_ACTIVITY_KIND_KERNEL) std::abort();  // It would make kernels run one at a time.
  const std::lock_guard lock(gpu.mutex);
  gpu.kinds.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  const std::lock_guard lock(gpu.mutex);
  gpu.kinds.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  while (gpu.is_frozen) pause();
  const std::lock_guard lock(gpu.mutex);
  // The newest first, since CUPTI promises no order.
  for (auto buffer = gpu.buffers.end(); buffer != gpu.buffers.begin();) {
    --buffer;
    const auto is_unfinished = [](const auto& record) { return record.second > gpu.now; };
    if (flag == 0 && std::ranges::any_of(buffer->ends, is_unfinished)) continue;
    for (const auto& record : buffer->ends) {
      // The start and end are at the same place in every kind of work.
      uint8_t* times = buffer->bytes + record.first + offsetof(KernelRecord, start);
      if (is_unfinished(record)) std::memset(times, 0, 2 * sizeof(uint64_t));
    }
    gpu.complete(nullptr, 0, buffer->bytes, buffer->size, buffer->used);
    buffer = gpu.buffers.erase(buffer);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*streamId*/,
                                              size_t* dropped) {
  const std::lock_guard lock(gpu.mutex);
  *dropped = std::exchange(gpu.dropped, 0);
  return CUPTI_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace trainrules::fake_gpu
