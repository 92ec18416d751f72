#pragma once

#include <cstdint>
#include <string>

// The part of NVML's binary interface that is used. Declaring it here spares builds the toolkit.
namespace trainrules::nvml {

using Device = void*;
using EventSet = void*;

enum Status : int {
  kSuccess = 0,
  kNotSupported = 3,
  kNoPermission = 4,
  kInsufficientSize = 7,
  kDriverNotLoaded = 9,
  kTimeout = 10,
  kFunctionNotFound = 13,
  kGpuIsLost = 15,
  kResetRequired = 16,
  kVersionMismatch = 18,
};

struct Utilization {
  uint32_t gpu = 0;
  uint32_t memory = 0;
};

struct MemoryV1 {
  uint64_t total = 0;
  uint64_t free = 0;
  uint64_t used = 0;  // With what the driver reserves.
};

struct MemoryV2 {
  uint32_t version = sizeof(MemoryV2) | 2U << 24;
  uint64_t total = 0;
  uint64_t reserved = 0;
  uint64_t free = 0;
  uint64_t used = 0;
};

struct ProcessInfo {
  uint32_t pid = 0;
  uint64_t used_memory = 0;
  uint32_t gpu_instance = 0;
  uint32_t compute_instance = 0;
};

struct Event {
  Device device = nullptr;
  uint64_t type = 0;
  uint64_t data = 0;
  uint32_t gpu_instance = 0;
  uint32_t compute_instance = 0;
};

inline constexpr uint64_t kXidEvent = 0x8;
inline constexpr uint32_t kSmClock = 1;
inline constexpr uint32_t kCoreTemperature = 0;
inline constexpr uint32_t kCorrected = 0;
inline constexpr uint32_t kUncorrected = 1;
inline constexpr uint32_t kSinceDriverLoad = 0;
inline constexpr uint32_t kWholeGpu = UINT32_MAX;  // In place of an instance.

// The driver's own library, initialised. It is never unloaded, since it starts threads.
class Library {
 public:
  // Throws Unavailable.
  Library();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { Call("nvmlShutdown"); }

  // The arguments must have the function's exact types. Any driver may lack any function. Our types
  // match NVIDIA's in layout and not in name, which UBSan would take for a wrong call.
  template <typename... Arguments>
  __attribute__((no_sanitize("undefined"))) Status Call(const char* name,
                                                        Arguments... arguments) const {
    const auto function = reinterpret_cast<Status (*)(Arguments...)>(Find(name));
    return function == nullptr ? kFunctionNotFound : function(arguments...);
  }

 private:
  void* Find(const char* name) const;

  void* handle_;
};

std::string Describe(Status status);

}  // namespace trainrules::nvml
