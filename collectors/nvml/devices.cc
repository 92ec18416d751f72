#include "collectors/nvml/devices.h"

#include <algorithm>
#include <array>

#include "collectors/collector.h"

namespace trainrules::nvml {
namespace {

std::string UuidOf(const Library& library, Device device) {
  std::array<char, 97> uuid{};
  library.Call("nvmlDeviceGetUUID", device, uuid.data(), uint32_t{uuid.size() - 1});
  return uuid.data();
}

void AddInstances(const Library& library, Gpu& gpu) {
  uint32_t mode = 0;
  uint32_t pending_mode = 0;
  gpu.is_partitioned =
      library.Call("nvmlDeviceGetMigMode", gpu.handle, &mode, &pending_mode) == kSuccess &&
      mode == 1;
  uint32_t slots = 0;
  if (gpu.is_partitioned) library.Call("nvmlDeviceGetMaxMigDeviceCount", gpu.handle, &slots);
  for (uint32_t slot = 0; slot < slots; ++slot) {
    Instance instance;
    if (library.Call("nvmlDeviceGetMigDeviceHandleByIndex", gpu.handle, slot, &instance.handle) ==
            kSuccess &&
        library.Call("nvmlDeviceGetGpuInstanceId", instance.handle, &instance.id) == kSuccess) {
      instance.uuid = UuidOf(library, instance.handle);
      gpu.instances.push_back(std::move(instance));
    }
  }
}

}  // namespace

std::vector<Gpu> ListGpus(const Library& library) {
  uint32_t count = 0;
  if (const Status status = library.Call("nvmlDeviceGetCount_v2", &count); status != kSuccess) {
    throw Unavailable(Describe(status));
  }
  std::vector<Gpu> gpus;
  for (uint32_t index = 0; index < count; ++index) {
    Gpu gpu{.index = std::to_string(index)};
    const Status status = library.Call("nvmlDeviceGetHandleByIndex_v2", index, &gpu.handle);
    if (status == kSuccess) {
      gpu.uuid = UuidOf(library, gpu.handle);
      AddInstances(library, gpu);
    } else if (status == kGpuIsLost || status == kResetRequired) {
      gpu.handle = nullptr;
    } else {
      continue;
    }
    gpus.push_back(std::move(gpu));
  }
  return gpus;
}

std::vector<Gpu> Chosen(const std::vector<Gpu>& gpus, const std::vector<std::string>& names) {
  const auto is_named = [&](const std::string& index, const std::string& uuid) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      return name == index || (name.find('-') == 3 && uuid.starts_with(name));
    });
  };
  std::vector<Gpu> chosen;
  for (Gpu gpu : gpus) {
    if (!is_named(gpu.index, gpu.uuid)) {
      std::erase_if(gpu.instances, [&](const Instance& one) {
        return !is_named(gpu.index + "/" + std::to_string(one.id), one.uuid);
      });
      if (gpu.instances.empty()) continue;
    }
    chosen.push_back(std::move(gpu));
  }
  return chosen;
}

}  // namespace trainrules::nvml
