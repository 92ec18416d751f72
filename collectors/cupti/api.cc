#include "collectors/cupti/api.h"

#include <dlfcn.h>
#include <link.h>

#include <stdexcept>
#include <string_view>
#include <vector>

#include "collectors/cupti/settings.h"

namespace trainrules::cupti {
namespace {

// Records are read by the leading fields that CUDA 11.8 to 13 share. One of those is a pointer, so
// a layout that nobody has seen could crash the trainer.
constexpr uint32_t kOldestVersion = 18;
constexpr uint32_t kFirstUnknownVersion = 140'000;

std::string LoadedCopy() {
  const char* path = "";
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* found) {
        const std::string_view name = object->dlpi_name;
        const std::string_view file = name.substr(name.rfind('/') + 1);
        if (!file.starts_with("libcupti.") && !file.starts_with("libcupti-")) return 0;
        *static_cast<const char**>(found) = object->dlpi_name;
        return 1;
      },
      static_cast<void*>(&path));
  return path;
}

std::vector<std::string> PlacesToLook() {
  if (std::string loaded = LoadedCopy(); !loaded.empty()) return {loaded};
  std::vector<std::string> folders = {""};
  for (const std::string& toolkit : {EnvironmentValue("CUDA_HOME"), EnvironmentValue("CUDA_PATH"),
                                     std::string("/usr/local/cuda")}) {
    if (toolkit.empty()) continue;
    for (const char* below : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"}) {
      folders.push_back(toolkit + below);
    }
  }
  std::vector<std::string> places;
  for (const std::string& folder : folders) {
    for (const char* name : {"libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8"}) {
      places.push_back(folder + name);
    }
  }
  return places;
}

void* OpenLibrary(const std::string& path) {
  for (const std::string& place : path.empty() ? PlacesToLook() : std::vector{path}) {
    if (void* library = dlopen(place.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  }
  if (!path.empty()) throw std::runtime_error(std::string("cannot load libcupti: ") + dlerror());
  throw std::runtime_error("libcupti was not found; set TRAINRULES_CUPTI_LIBRARY to its path");
}

template <typename Function>
bool Find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace

Api Api::Load(const std::string& path) {
  void* library = OpenLibrary(path);
  const auto need = [&](const char* name, auto& function) {
    if (!Find(library, name, function)) {
      throw std::runtime_error(std::string("the library taken for libcupti has no ") + name);
    }
  };
  Api api;
  CUptiResult (*get_version)(uint32_t*) = nullptr;
  need("cuptiGetVersion", get_version);
  need("cuptiGetResultString", api.get_result_string);
  api.Check(get_version(&api.version), "cuptiGetVersion");
  if (api.version < kOldestVersion || api.version >= kFirstUnknownVersion) {
    throw std::runtime_error("libcupti has version " + std::to_string(api.version) +
                             ", and only those of CUDA 11.8 to 13 are known");
  }
  need("cuptiGetTimestamp", api.get_timestamp);
  need("cuptiSubscribe", api.subscribe);
  need("cuptiUnsubscribe", api.unsubscribe);
  need("cuptiEnableCallback", api.enable_callback);
  need("cuptiActivitySetAttribute", api.set_attribute);
  need("cuptiActivityRegisterCallbacks", api.register_callbacks);
  need("cuptiActivityEnable", api.enable);
  need("cuptiActivityDisable", api.disable);
  need("cuptiActivityFlushAll", api.flush_all);
  need("cuptiActivityGetNextRecord", api.get_next_record);
  need("cuptiActivityGetNumDroppedRecords", api.get_dropped_records);
  Find(library, "cuptiActivityEnableDriverApi", api.enable_driver_api);
  if (void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
    Find(driver, "cuDriverGetVersion", api.get_driver_version);
  }
  return api;
}

void Api::Check(CUptiResult result, const char* call) const {
  if (result == CUPTI_SUCCESS) return;
  const char* name = nullptr;
  get_result_string(result, &name);
  throw std::runtime_error(
      std::string(call) + " failed with " + (name != nullptr ? name : std::to_string(result)) +
      (get_driver_version == nullptr ? ", as no NVIDIA driver is loaded" : ""));
}

}  // namespace trainrules::cupti
