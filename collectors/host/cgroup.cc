#include "collectors/host/cgroup.h"

#include <algorithm>

#include "collectors/host/kernel_files.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;
using kernel::Field;
using kernel::Number;
using kernel::Read;

// In a container the mount may start below the path, and then only the mount itself is there.
std::vector<fs::path> FoldersUpFrom(const fs::path& mount, std::string_view group) {
  std::vector<fs::path> folders;
  std::error_code ignored;
  for (fs::path path = fs::path(group).relative_path();; path = path.parent_path()) {
    if (fs::is_directory(mount / path, ignored)) folders.push_back(mount / path);
    if (path.empty()) return folders;
  }
}

}  // namespace

Cgroup::Cgroup(const fs::path& process, const fs::path& root) {
  const std::string text = Read(process / "cgroup");
  for (const std::string_view line : kernel::Split(text, "\n")) {
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    std::string_view group = line.substr(second + 1);
    fs::path mount = root;
    // A sidecar's mount does not hold the group of another container, but that one's own does.
    if (group.starts_with("/..")) {
      mount = process / "root/sys/fs/cgroup";
      group = "";
    }
    const auto controllers = kernel::Split(line.substr(first + 1, second - first - 1), ",");
    if (controllers.empty()) unified_ = FoldersUpFrom(mount, group);
    for (const std::string_view controller : controllers) {
      if (controller == "memory") memory_ = FoldersUpFrom(mount / controller, group);
      if (controller == "cpu") cpu_ = FoldersUpFrom(mount / controller, group);
      if (controller == "cpuacct") cpu_accounts_ = FoldersUpFrom(mount / controller, group);
    }
  }
}

std::optional<Cgroup::Memory> Cgroup::LimitedMemory() const {
  constexpr double kNoLimit = 0x1p62;  // Version 1 has a number for it.
  const bool is_unified = memory_.empty();
  std::optional<Memory> tightest;
  for (const fs::path& folder : is_unified ? unified_ : memory_) {
    const auto limit = Number(Read(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes")));
    if (!limit || *limit <= 0 || *limit >= kNoLimit) continue;
    const std::string stat = Read(folder / "memory.stat");
    const auto anonymous = Field(stat, is_unified ? "anon" : "total_rss");
    if (!anonymous) continue;
    const double used = *anonymous + Field(stat, is_unified ? "shmem" : "total_shmem").value_or(0);
    if (!tightest || *limit - used < tightest->limit - tightest->used) tightest = {*limit, used};
  }
  return tightest;
}

std::optional<Cgroup::Cpu> Cgroup::LimitedCpu() const {
  std::optional<Cpu> tightest;
  const auto consider = [&](std::optional<double> quota, std::optional<double> period,
                            std::optional<double> used, double seconds_per_unit) {
    if (!quota || !period || !used || *quota <= 0 || *period <= 0) return;
    const Cpu cpu{*quota / *period, *used * seconds_per_unit};
    if (!tightest || cpu.cores < tightest->cores) tightest = cpu;
  };
  for (const fs::path& folder : unified_) {
    const std::string limit = Read(folder / "cpu.max");
    const auto words = kernel::Split(limit, " ");
    if (words.size() != 2) continue;
    consider(Number(words[0]), Number(words[1]), Field(Read(folder / "cpu.stat"), "usage_usec"),
             1e-6);
  }
  for (size_t i = 0; i < cpu_.size() && cpu_.size() == cpu_accounts_.size(); ++i) {
    consider(Number(Read(cpu_[i] / "cpu.cfs_quota_us")),
             Number(Read(cpu_[i] / "cpu.cfs_period_us")),
             Number(Read(cpu_accounts_[i] / "cpuacct.usage")), 1e-9);
  }
  return tightest;
}

std::optional<double> Cgroup::OomKills() const {
  const bool is_unified = memory_.empty();
  for (const fs::path& folder : is_unified ? unified_ : memory_) {
    const std::string events = Read(folder / (is_unified ? "memory.events" : "memory.oom_control"));
    if (const auto kills = Field(events, "oom_kill")) return kills;
  }
  return std::nullopt;
}

std::optional<double> Cgroup::IoStallSeconds() const {
  if (unified_.empty()) return std::nullopt;
  constexpr std::string_view kTotal = "total=";
  const std::string text = Read(unified_.front() / "io.pressure");
  const size_t total = text.find(kTotal);
  if (!text.starts_with("some") || total == std::string::npos) return std::nullopt;
  const auto microseconds = Number(std::string_view(text).substr(total + kTotal.size()));
  return microseconds ? std::optional(*microseconds * 1e-6) : std::nullopt;
}

}  // namespace trainrules
