// Stands in for the driver's libnvidia-ml.so.1. Each call reads the file that $NVML_DOUBLE names,
// whose lines are "KEY NUMBER". A key may end in ".GPU", and a function's name as a key is the
// status that it returns. The types are written out again, so as to check the product's own.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

using Count = unsigned int;
using Large = unsigned long long;

// A handle is the GPU's index plus 1, and 100 more for each step of an instance's id.
using Handle = unsigned long;
Large GpuOf(Handle handle) { return handle % 100 - 1; }
Count InstanceOf(Handle handle) { return static_cast<Count>(handle / 100); }

Large Setting(const std::string& key, Large otherwise) {
  const char* path = std::getenv("NVML_DOUBLE");
  std::ifstream file(path == nullptr ? "" : path);
  std::string word;
  for (Large number = 0; file >> word >> number;) {
    if (word == key) otherwise = number;
  }
  return otherwise;
}

Large Setting(const std::string& key, Handle handle, Large otherwise) {
  return Setting(key + "." + std::to_string(GpuOf(handle)), Setting(key, otherwise));
}

int Status(const char* function, Handle handle = 1) {
  if (Setting("blocks", 0) != 0) ::sleep(60);
  return static_cast<int>(Setting(function, handle, Setting("status", handle, 0)));
}

// A call that fails still writes, so that a caller who ignores the status is found out.
template <typename Number>
int Give(const char* function, Handle handle, Large value, Number* result) {
  *result = static_cast<Number>(value);
  return Status(function, handle);
}

struct Process {
  Count pid;
  Large memory;
  Count gpu_instance;
  Count compute_instance;
};

struct Event {
  Handle device;
  Large type;
  Large data;
  Count gpu_instance;
  Count compute_instance;
};

Large given_xid = 0;

}  // namespace

extern "C" {

int nvmlInit_v2() {
  given_xid = 0;
  return static_cast<int>(Setting(__func__, 0));
}
int nvmlShutdown() { return 0; }

int nvmlDeviceGetCount_v2(Count* count) {
  *count = static_cast<Count>(Setting("gpus", 1));
  return static_cast<int>(Setting(__func__, 0));
}

int nvmlDeviceGetHandleByIndex_v2(Count index, Handle* handle) {
  *handle = index + 1;
  return static_cast<int>(Setting(__func__, *handle, 0));
}

int nvmlDeviceGetUUID(Handle handle, char* text, Count size) {
  std::snprintf(text, size, "%s-%lu-aaaa", InstanceOf(handle) == 0 ? "GPU" : "MIG", handle - 1);
  return Status(__func__, handle);
}

int nvmlDeviceGetMigMode(Handle handle, Count* mode, Count* pending) {
  *pending = 0;
  return Give(__func__, handle, Setting("mig", handle, 0), mode);
}

int nvmlDeviceGetMaxMigDeviceCount(Handle handle, Count* count) {
  return Give(__func__, handle, 7, count);
}

int nvmlDeviceGetMigDeviceHandleByIndex(Handle handle, Count slot, Handle* instance) {
  *instance = handle + 100UL * (slot + 1);
  return slot < 2 ? 0 : 6;
}

int nvmlDeviceGetGpuInstanceId(Handle handle, Count* id) {
  return Give(__func__, handle, InstanceOf(handle), id);
}

int nvmlDeviceGetUtilizationRates(Handle handle, Count* rates) {
  rates[1] = static_cast<Count>(Setting("traffic", handle, 40));
  return Give(__func__, handle, Setting("utilization", handle, 90), rates);
}

int nvmlDeviceGetMemoryInfo_v2(Handle handle, Large* memory) {
  if (static_cast<Count>(memory[0]) != (40U | 2U << 24)) return 25;
  memory[1] = Setting("total_mib", handle, 80000) << 20;
  return Give(__func__, handle, Setting("used_mib", handle, 60000) << 20, &memory[4]);
}

int nvmlDeviceGetMemoryInfo(Handle handle, Large* memory) {
  memory[0] = Setting("total_mib", handle, 80000) << 20;
  return Give(__func__, handle, (Setting("used_mib", handle, 60000) + 500) << 20, &memory[2]);
}

int nvmlDeviceGetEnforcedPowerLimit(Handle handle, Count* milliwatts) {
  return Give(__func__, handle, 700'000, milliwatts);
}

int nvmlDeviceGetPowerUsage(Handle handle, Count* milliwatts) {
  return Give(__func__, handle, 1000 * Setting("watts", handle, 600), milliwatts);
}

int nvmlDeviceGetClockInfo(Handle handle, Count clock, Count* megahertz) {
  return Give(__func__, handle, clock == 1 ? 1980 : 1, megahertz);
}

int nvmlDeviceGetTemperature(Handle handle, Count /*sensor*/, Count* degrees) {
  return Give(__func__, handle, 60, degrees);
}

// As in drivers before 535, it has only the older name.
int nvmlDeviceGetCurrentClocksThrottleReasons(Handle handle, Large* reasons) {
  return Give(__func__, handle, Setting("reasons", handle, 4), reasons);
}

int nvmlDeviceGetTotalEccErrors(Handle handle, Count type, Count /*counter*/, Large* errors) {
  return Give(__func__, handle, type == 0 ? 7 : Setting("uncorrected", handle, 0), errors);
}

int nvmlDeviceGetRemappedRows(Handle handle, Count* corrected, Count* uncorrected, Count* pending,
                              Count* failed) {
  *corrected = *uncorrected = 3;
  *failed = 0;
  return Give(__func__, handle, Setting("pending", handle, 0), pending);
}

// Twenty strangers come first, which is more than a first guess at the size holds.
int nvmlDeviceGetComputeRunningProcesses_v3(Handle handle, Count* count, Process* processes) {
  if (const int status = Status(__func__, handle); status != 0) return status;
  const Count room = *count;
  *count = 21;
  if (room < *count) return 7;
  for (Count i = 0; i < *count; ++i) processes[i] = {5'000'000 + i, 0, 0, 0};
  if (InstanceOf(handle) == Setting("instance", 0)) {
    processes[20].pid = static_cast<Count>(Setting("pid", handle, 0));
  }
  return 0;
}

int nvmlEventSetCreate(Handle* set) { return Give(__func__, 1, 1, set); }
int nvmlEventSetFree(Handle /*set*/) { return 0; }

int nvmlDeviceRegisterEvents(Handle handle, Large types, Handle /*set*/) {
  return types == 8 ? Status(__func__, handle) : 2;
}

// Gives an Xid each time that the setting changes.
int nvmlEventSetWait_v2(Handle /*set*/, Event* event, Count /*milliseconds*/) {
  const Large xid = Setting("xid", 0);
  if (xid == given_xid) return 10;
  given_xid = xid;
  *event = {Setting("xid_gpu", 0) + 1, 8, xid, static_cast<Count>(Setting("xid_instance", ~0U)), 0};
  return 0;
}

}  // extern "C"
