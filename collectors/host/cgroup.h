#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace trainrules {

// The control groups of one process, in version 1 or 2. A limit may be set on any group above its
// own, as Slurm does, so the tightest counts.
class Cgroup {
 public:
  struct Memory {
    double limit = 0;  // Bytes.
    double used = 0;   // Anonymous and shared: the page cache gives way.
  };
  struct Cpu {
    double cores = 0;
    double used_seconds = 0;
  };

  // `process` is its folder in /proc.
  Cgroup(const std::filesystem::path& process, const std::filesystem::path& root);

  // Nothing without a limit.
  std::optional<Memory> LimitedMemory() const;
  std::optional<Cpu> LimitedCpu() const;
  std::optional<double> OomKills() const;
  // For how long some task of the group has waited for a disk.
  std::optional<double> IoStallSeconds() const;

 private:
  using Folders = std::vector<std::filesystem::path>;  // Its own first, and then those above.

  Folders unified_;
  Folders memory_;
  Folders cpu_;
  Folders cpu_accounts_;
};

}  // namespace trainrules
