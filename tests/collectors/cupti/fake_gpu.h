#pragma once

#include <cstdint>

// Controls the test double of the driver and libcupti. Its clock moves only when it is told to, so
// that figures are exact. Times are in microseconds.
namespace trainrules::fake_gpu {

enum class Job : uint8_t { kKernel, kCopyToDevice, kCopyToHost, kCopyToPeer, kHostCopy, kFill };

struct Launch {
  Job job = Job::kKernel;
  const char* name = nullptr;
  uint64_t length = 0;
  uint32_t stream = 0;
  uint32_t device = 0;
  uint64_t then_wait = 0;  // On the host, in one go with the launch.
};

void Run(const Launch& launch);
void Wait(uint64_t time);
void Synchronise();

void Drop(uint64_t records);
// Another client registers its buffer callbacks, as torch.profiler does, and starts tracing.
void TakeOver();
// Flushes from now on never return.
void Freeze();

bool IsTracing();
bool IsSubscribed();
uint64_t LentBuffers();

// It also reads FAKE_GPU_FAIL, the name of a function that is to fail, and FAKE_GPU_VERSION.

}  // namespace trainrules::fake_gpu
