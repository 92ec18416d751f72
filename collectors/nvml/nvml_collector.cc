#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "collectors/collector.h"
#include "collectors/host/kernel_files.h"
#include "collectors/host/process_tree.h"
#include "collectors/nvml/devices.h"
#include "model/text.h"

namespace trainrules {
namespace nvml {
namespace {

constexpr double kMib = 1 << 20;

// Reads one GPU or instance, under nvidia-smi's names and units.
class Gauges {
 public:
  Gauges(const Library& library, Device device, std::string name)
      : library_(library), device_(device), is_lost_(device == nullptr) {
    readings_.device = std::move(name);
  }

  void AddUtilization() {
    Utilization rates;
    if (!Call("nvmlDeviceGetUtilizationRates", &rates) || rates.gpu > 100) return;
    readings_.Add("utilization.memory [%]", rates.memory);
    readings_.Add("utilization.gpu [%]", rates.gpu);
  }

  void AddMemory() {
    MemoryV2 memory;
    if (!Call("nvmlDeviceGetMemoryInfo_v2", &memory)) {
      MemoryV1 old;
      if (!Call("nvmlDeviceGetMemoryInfo", &old)) return;
      memory = {.total = old.total, .used = old.used};
    }
    readings_.Add("memory.total [MiB]", static_cast<double>(memory.total) / kMib);
    readings_.Add("memory.used [MiB]", static_cast<double>(memory.used) / kMib);
  }

  void AddPowerAndClocks() {
    Add<uint32_t>("power.limit [W]", 1000, "nvmlDeviceGetEnforcedPowerLimit");
    Add<uint32_t>("power.draw [W]", 1000, "nvmlDeviceGetPowerUsage");
    Add<uint32_t>("clocks.current.sm [MHz]", 1, "nvmlDeviceGetClockInfo", kSmClock);
    Add<uint32_t>("temperature.gpu", 1, "nvmlDeviceGetTemperature", kCoreTemperature);
    constexpr std::string_view kReasons = "clocks_event_reasons.active";
    if (!Add<uint64_t>(kReasons, 1, "nvmlDeviceGetCurrentClocksEventReasons")) {
      Add<uint64_t>(kReasons, 1, "nvmlDeviceGetCurrentClocksThrottleReasons");
    }
  }

  void AddHealth(bool gets_xids) {
    Add<uint64_t>("ecc.errors.corrected.volatile.total", 1, "nvmlDeviceGetTotalEccErrors",
                  kCorrected, kSinceDriverLoad);
    Add<uint64_t>("ecc.errors.uncorrected.volatile.total", 1, "nvmlDeviceGetTotalEccErrors",
                  kUncorrected, kSinceDriverLoad);
    uint32_t corrected = 0;
    uint32_t uncorrected = 0;
    uint32_t is_pending = 0;
    uint32_t has_failed = 0;
    if (Call("nvmlDeviceGetRemappedRows", &corrected, &uncorrected, &is_pending, &has_failed)) {
      readings_.Add("remapped_rows.pending", is_pending);
      readings_.Add("remapped_rows.failure", has_failed);
    }
    if (gets_xids) readings_.Add(kXidReading, 0);
    if (is_lost_ || has_answered_) readings_.Add(kGpuLostReading, is_lost_ ? 1 : 0);
  }

  Readings Take() { return std::move(readings_); }

 private:
  template <typename... Arguments>
  bool Call(const char* function, Arguments... arguments) {
    if (device_ == nullptr) return false;
    const Status status = library_.Call(function, device_, arguments...);
    is_lost_ = is_lost_ || status == kGpuIsLost || status == kResetRequired;
    has_answered_ = has_answered_ || status == kSuccess;
    return status == kSuccess;
  }

  template <typename Value, typename... Arguments>
  bool Add(std::string_view name, double per_unit, const char* function, Arguments... arguments) {
    Value value = 0;
    if (!Call(function, arguments..., &value)) return false;
    readings_.Add(name, static_cast<double>(value) / per_unit);
    return true;
  }

  const Library& library_;
  Device device_;
  bool is_lost_;
  bool has_answered_ = false;
  Readings readings_;
};

// The job's CUDA_VISIBLE_DEVICES, or ours where that is not set or cannot be read.
std::optional<std::vector<std::string>> VisibleDevices(const CollectorSource& source) {
  constexpr std::string_view kKey = "CUDA_VISIBLE_DEVICES=";
  const std::string variables = kernel::Read(source.proc / std::to_string(source.pid) / "environ");
  std::optional<std::string_view> list;
  if (const char* own = std::getenv("CUDA_VISIBLE_DEVICES")) list = own;
  for (const std::string_view variable : kernel::Split(variables, {"\0", 1})) {
    if (variable.starts_with(kKey)) list = variable.substr(kKey.size());
  }
  if (!list) return std::nullopt;
  const auto names = kernel::Split(*list, ", ");
  return std::vector<std::string>(names.begin(), names.end());
}

// NVML may give the host's pids, which mean nothing in a container.
bool SeesPidsOfHost(const std::filesystem::path& proc) {
  std::error_code ignored;
  return std::filesystem::read_symlink(proc / "self/ns/pid", ignored) == "pid:[4026531836]";
}

class NvmlCollector : public Collector {
 public:
  explicit NvmlCollector(const CollectorSource& source)
      : job_(source),
        follows_job_(job_.is_named() && source.devices.empty()),
        trusts_pids_(SeesPidsOfHost(source.proc)),
        all_(ListGpus(library_)) {
    const auto names = source.devices.empty() ? VisibleDevices(source) : source.devices;
    if (all_.empty()) throw Unavailable("the NVIDIA driver shows no GPU");
    visible_ = names ? Chosen(all_, *names) : all_;
    if (visible_.empty() && !(follows_job_ && trusts_pids_)) {
      throw Unavailable(fmt::format("{} names none of the GPUs: '{}'",
                                    source.devices.empty() ? "CUDA_VISIBLE_DEVICES" : "'devices'",
                                    Join(*names, ",")));
    }
    if (library_.Call("nvmlEventSetCreate", &events_) != kSuccess) events_ = nullptr;
    for (const Gpu& gpu : all_) {
      if (events_ != nullptr && gpu.handle != nullptr &&
          library_.Call("nvmlDeviceRegisterEvents", gpu.handle, kXidEvent, events_) == kSuccess) {
        registered_.insert(gpu.handle);
      }
    }
  }
  NvmlCollector(const NvmlCollector&) = delete;
  NvmlCollector& operator=(const NvmlCollector&) = delete;
  ~NvmlCollector() override {
    if (events_ != nullptr) library_.Call("nvmlEventSetFree", events_);
  }

  std::vector<Readings> Sample() override {
    const std::vector<Gpu> own = OwnGpus();
    std::vector<Readings> readings;
    for (const Gpu& gpu : own) {
      // Utilization comes after what rules join to it, and power after utilization.
      Gauges gauges(library_, gpu.handle, gpu.index);
      if (!gpu.is_partitioned) {
        gauges.AddMemory();
        gauges.AddUtilization();
      }
      gauges.AddPowerAndClocks();
      gauges.AddHealth(registered_.contains(gpu.handle));
      readings.push_back(gauges.Take());
      for (const Instance& instance : gpu.instances) {
        Gauges part(library_, instance.handle, NameOf(gpu, instance));
        part.AddMemory();
        readings.push_back(part.Take());
      }
    }
    AddXids(own, readings);
    return readings;
  }

 private:
  static std::string NameOf(const Gpu& gpu, const Instance& instance) {
    return fmt::format("{}/{}", gpu.index, instance.id);
  }

  // Nothing if the driver does not tell.
  std::optional<std::vector<ProcessInfo>> ProcessesOn(Device device) const {
    constexpr uint32_t kMost = 4096;
    std::vector<ProcessInfo> processes(16);
    while (true) {
      auto count = static_cast<uint32_t>(processes.size());
      const Status status = library_.Call("nvmlDeviceGetComputeRunningProcesses_v3", device, &count,
                                          processes.data());
      if (status == kSuccess) {
        processes.resize(std::min<size_t>(count, processes.size()));
        return processes;
      }
      if (status != kInsufficientSize || processes.size() >= kMost) return std::nullopt;
      processes.resize(processes.size() * 4);
    }
  }

  // A GPU stays the job's once one of its processes has been seen on it.
  std::vector<Gpu> OwnGpus() {
    if (!follows_job_) return visible_;
    std::set<uint32_t> pids;
    for (const ProcessState& process : job_.Scan()) pids.insert(process.pid);
    bool any_told = false;
    const auto look = [&](Device device, const std::string& name) {
      if (device == nullptr || std::ranges::count(used_, name) > 0) return;
      const auto processes = ProcessesOn(device);
      const auto is_own = [&](const ProcessInfo& one) { return pids.contains(one.pid); };
      any_told = any_told || processes;
      if (processes && std::ranges::any_of(*processes, is_own)) used_.push_back(name);
    };
    // CUDA may number GPUs in another order, so pids that can be trusted count for more.
    for (const Gpu& gpu : trusts_pids_ ? all_ : visible_) {
      if (!gpu.is_partitioned) look(gpu.handle, gpu.index);
      for (const Instance& instance : gpu.instances) look(instance.handle, NameOf(gpu, instance));
    }
    return used_.empty() && !(trusts_pids_ && any_told) ? visible_ : Chosen(all_, used_);
  }

  void AddXids(const std::vector<Gpu>& own, std::vector<Readings>& readings) const {
    constexpr int kMostEvents = 1000;
    std::set<std::pair<Device, uint64_t>> seen;  // A fault repeats its Xid many times a second.
    for (int i = 0; i < kMostEvents && !registered_.empty(); ++i) {
      Event event;
      if (library_.Call("nvmlEventSetWait_v2", events_, &event, uint32_t{0}) != kSuccess) return;
      const auto gpu = std::ranges::find(own, event.device, &Gpu::handle);
      if (gpu == own.end() || event.type != kXidEvent) continue;
      const bool is_of_neighbour =
          gpu->is_partitioned && event.gpu_instance != kWholeGpu &&
          std::ranges::count(gpu->instances, event.gpu_instance, &Instance::id) == 0;
      if (is_of_neighbour || !seen.emplace(event.device, event.data).second) continue;
      readings.push_back({.device = gpu->index});
      readings.back().Add(kXidReading, static_cast<double>(event.data));
    }
  }

  Library library_;
  JobProcesses job_;
  bool follows_job_;
  bool trusts_pids_;
  std::vector<Gpu> all_;
  std::vector<Gpu> visible_;
  std::vector<std::string> used_;
  EventSet events_ = nullptr;
  std::set<Device> registered_;
};

}  // namespace
}  // namespace nvml

std::unique_ptr<Collector> MakeNvmlCollector(const CollectorSource& source) {
  return std::make_unique<nvml::NvmlCollector>(source);
}

}  // namespace trainrules
