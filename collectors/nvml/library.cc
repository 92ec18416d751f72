#include "collectors/nvml/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "collectors/collector.h"

namespace trainrules::nvml {

Library::Library() : handle_(::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw Unavailable("no NVIDIA driver was found (libnvidia-ml.so.1)");
  if (const Status status = Call("nvmlInit_v2"); status != kSuccess) {
    throw Unavailable(Describe(status));
  }
}

void* Library::Find(const char* name) const { return ::dlsym(handle_, name); }

std::string Describe(Status status) {
  switch (status) {
    case kNoPermission:
      return "this user may not use the GPUs";
    case kDriverNotLoaded:
      return "the NVIDIA driver is not loaded";
    case kFunctionNotFound:
      return "the NVIDIA driver is too old";
    case kVersionMismatch:
      return "the NVIDIA driver and its library differ in version, as after an upgrade";
    default:
      return fmt::format("NVML gave error {}", static_cast<int>(status));
  }
}

}  // namespace trainrules::nvml
