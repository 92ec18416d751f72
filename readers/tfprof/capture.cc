#include "readers/tfprof/capture.h"

#include <algorithm>

#include "model/text.h"
#include "readers/io/storage.h"

namespace trainrules::tfprof {
namespace {

// What follows `key` in a device's name, up to the next slash.
std::string PartOf(std::string_view device, std::string_view key) {
  const size_t start = Lowercase(device).find(key);
  if (start == std::string::npos) return "";
  device.remove_prefix(start + key.size());
  return std::string(device.substr(0, device.find('/')));
}

// Whether the name ends in "cpu:N" or "gpu:N". Those of "/host:CPU" and single streams do not.
bool LaunchesOps(std::string_view device) {
  const size_t colon = device.rfind(':');
  if (colon == std::string_view::npos || colon + 1 == device.size()) return false;
  const std::string kind = Lowercase(device.substr(0, colon));
  return (kind.ends_with("cpu") || kind.ends_with("gpu")) &&
         std::ranges::all_of(device.substr(colon + 1), IsDigit);
}

}  // namespace

std::optional<std::string> GpuNumber(std::string_view device) {
  const std::string number = PartOf(device, "gpu:");
  return number.empty() ? std::nullopt : std::optional(number);
}

bool Capture::AddRun(int64_t step, const std::string& node, std::string_view device,
                     int64_t start_us, int64_t duration_us) {
  const bool on_gpu = device.find("stream:all") != std::string_view::npos;
  if (!on_gpu && !LaunchesOps(device)) return false;
  if (start_us < 0 || start_us > kLatestNanos / 1000 || duration_us < 0 ||
      duration_us > kLongestNanos / 1000) {
    throw ReadError("the operation '" + node + "' has an impossible time");
  }
  // tfprof counts a run that is too short to measure as a microsecond.
  const Period period{start_us * 1000, (start_us + std::max<int64_t>(duration_us, 1)) * 1000};
  Execution& execution = steps[step][node];
  if (on_gpu) {
    execution.on_gpu.emplace_back(GpuNumber(device).value_or("0"), period);
    return true;
  }
  execution.on_host.push_back(period);
  if (job.empty() || job.starts_with("ps/")) {
    job = PartOf(device, "job:");
    if (!job.empty() && job != "localhost") job += "/" + PartOf(device, "task:");
  }
  return true;
}

}  // namespace trainrules::tfprof
