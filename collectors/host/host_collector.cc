#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <set>

#include "collectors/collector.h"
#include "collectors/host/cgroup.h"
#include "collectors/host/kernel_files.h"
#include "collectors/host/process_tree.h"
#include "readers/follow/file_stamp.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;
using kernel::Field;
using kernel::Number;
using kernel::Read;
using kernel::Split;

constexpr double kKib = 1024;
constexpr double kMib = 1 << 20;

double Rounded(double value) { return std::round(value * 1000) / 1000; }
double Percent(double share) { return Rounded(100 * std::clamp(share, 0.0, 1.0)); }

double ThreadSeconds() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

// The ranges of "Cpus_allowed_list: 0-3,8".
std::vector<std::pair<double, double>> AllowedCores(std::string_view status) {
  constexpr std::string_view kKey = "Cpus_allowed_list:";
  std::vector<std::pair<double, double>> ranges;
  for (const std::string_view line : Split(status, "\n")) {
    if (!line.starts_with(kKey)) continue;
    for (const std::string_view range : Split(line.substr(kKey.size()), ", \t")) {
      const double first = Number(range).value_or(0);
      ranges.emplace_back(first, Number(range.substr(range.find('-') + 1)).value_or(first));
    }
  }
  return ranges;
}

struct CoreTicks {
  double cores = 0;
  double all = 0;
  double idle = 0;
  double waiting = 0;
};

CoreTicks SumCores(std::string_view stat, const std::vector<std::pair<double, double>>& allowed) {
  enum Column : uint8_t { kIdle = 4, kWaiting, kSteal = 8 };  // Guest time is in user time too.
  CoreTicks sum;
  for (const std::string_view line : Split(stat, "\n")) {
    if (!line.starts_with("cpu")) continue;
    const auto words = Split(line, " ");
    const std::optional<double> core = Number(words[0].substr(3));
    const auto holds = [&](const auto& range) {
      return *core >= range.first && *core <= range.second;
    };
    if (!core || words.size() <= kSteal) continue;
    if (!allowed.empty() && std::ranges::none_of(allowed, holds)) continue;
    ++sum.cores;
    for (size_t i = 1; i <= kSteal; ++i) sum.all += Number(words[i]).value_or(0);
    sum.idle += Number(words[kIdle]).value_or(0);
    sum.waiting += Number(words[kWaiting]).value_or(0);
  }
  return sum;
}

// Forked loader workers share their pages, which the proportional size counts once.
double PrivateBytes(const fs::path& process) {
  const std::string rollup = Read(process / "smaps_rollup");
  if (const auto anonymous = Field(rollup, "Pss_Anon")) {
    return kKib * (*anonymous + Field(rollup, "Pss_Shmem").value_or(0));
  }
  const std::string status = Read(process / "status");
  const auto anonymous = Field(status, "RssAnon");
  return kKib * (anonymous ? *anonymous + Field(status, "RssShmem").value_or(0)
                           : Field(status, "VmRSS").value_or(0));
}

class HostCollector : public Collector {
 public:
  explicit HostCollector(const CollectorSource& source)
      : proc_(source.proc), cgroup_root_(source.cgroup), job_(source) {
    if (Read(proc_ / "meminfo").empty()) {
      throw Unavailable("cannot read " + (proc_ / "meminfo").string());
    }
  }

  std::vector<Readings> Sample() override {
    const std::vector<ProcessState> processes = job_.Scan();
    // Once the job has gone, its group still tells whether it was killed for its memory.
    if (std::ranges::count(processes, job_.root(), &ProcessState::pid) > 0) {
      const fs::path process = FolderOf(job_.root());
      cgroup_.emplace(process, cgroup_root_);
      allowed_ = AllowedCores(Read(process / "status"));
    }
    Readings readings;
    AddOomKills(readings);
    if (job_.is_named() && processes.empty()) return {readings};
    AddCpu(processes, readings);
    AddMemory(processes, readings);
    return {readings};
  }

 private:
  struct Counters {
    double time = 0;
    CoreTicks ticks;
    std::optional<Cgroup::Cpu> quota;
    std::optional<double> stalled;
    std::map<std::pair<pid_t, uint64_t>, double> cpu_seconds;
  };

  fs::path FolderOf(pid_t pid) const { return proc_ / std::to_string(pid); }

  void AddOomKills(Readings& readings) {
    if (!cgroup_) return;
    std::optional<double> kills = cgroup_->OomKills();
    if (!kills) kills = Field(Read(proc_ / "vmstat"), "oom_kill");
    if (!kills) return;
    if (!first_oom_kills_) first_oom_kills_ = kills;
    readings.Add(kOomKillsReading, std::max(0.0, *kills - *first_oom_kills_));
  }

  void AddCpu(const std::vector<ProcessState>& processes, Readings& readings) {
    Counters now{SteadySeconds(), SumCores(Read(proc_ / "stat"), allowed_)};
    if (cgroup_) {
      now.quota = cgroup_->LimitedCpu();
      now.stalled = cgroup_->IoStallSeconds();
    }
    for (const ProcessState& one : processes) {
      now.cpu_seconds[{one.pid, one.start_ticks}] = one.cpu_seconds;
    }
    if (before_) AddRates(*before_, now, readings);
    before_ = std::move(now);
  }

  // The job is short of CPU if its cores are busy, with whosever work, or its quota is spent.
  static void AddRates(const Counters& before, const Counters& now, Readings& readings) {
    const double seconds = now.time - before.time;
    const double ticks = now.ticks.all - before.ticks.all;
    std::optional<double> busy;
    std::optional<double> waiting;
    if (ticks > 0 && now.ticks.cores == before.ticks.cores) {
      waiting = (now.ticks.waiting - before.ticks.waiting) / ticks;
      busy = 1 - *waiting - (now.ticks.idle - before.ticks.idle) / ticks;
    }
    if (now.quota && before.quota && now.quota->cores == before.quota->cores) {
      const double used = now.quota->used_seconds - before.quota->used_seconds;
      busy = std::max(busy.value_or(0), used / seconds / now.quota->cores);
    }
    if (now.stalled && before.stalled) {
      waiting = std::max(waiting.value_or(0), (*now.stalled - *before.stalled) / seconds);
    }
    if (busy) readings.Add("host/cpu_percent", Percent(*busy));
    if (waiting) readings.Add("host/iowait_percent", Percent(*waiting));
    if (now.cpu_seconds.empty()) return;
    double used = 0;
    for (const auto& [process, total] : now.cpu_seconds) {
      const auto earlier = before.cpu_seconds.find(process);
      used += total - (earlier == before.cpu_seconds.end() ? 0 : earlier->second);
    }
    readings.Add("job/cpu_cores", Rounded(used / seconds));
  }

  void AddMemory(const std::vector<ProcessState>& processes, Readings& readings) {
    const std::string info = Read(proc_ / "meminfo");
    const auto total = Field(info, "MemTotal");
    const auto available = Field(info, "MemAvailable");
    if (total && available && *total > 0) {
      double limit = *total * kKib;
      double left = *available * kKib;
      const auto group = cgroup_ ? cgroup_->LimitedMemory() : std::nullopt;
      if (group && group->limit - group->used < left) {
        limit = group->limit;
        left = std::max(0.0, group->limit - group->used);
      }
      readings.Add("host/memory_percent", Percent(1 - left / limit));
      readings.Add("host/memory_left_mib", Rounded(left / kMib));
    }
    // The kernel walks all of a process's pages for this, so a large job is asked less often.
    constexpr double kMostShareOfTime = 0.02;
    if (processes.empty() || SteadySeconds() < next_job_memory_) return;
    const double start = ThreadSeconds();
    double bytes = 0;
    for (const ProcessState& one : processes) bytes += PrivateBytes(FolderOf(one.pid));
    next_job_memory_ = SteadySeconds() + (ThreadSeconds() - start) / kMostShareOfTime;
    if (bytes > 0) readings.Add("job/memory_mib", Rounded(bytes / kMib));
  }

  fs::path proc_;
  fs::path cgroup_root_;
  JobProcesses job_;
  std::optional<Cgroup> cgroup_;
  std::vector<std::pair<double, double>> allowed_;
  std::optional<Counters> before_;
  std::optional<double> first_oom_kills_;
  double next_job_memory_ = 0;
};

}  // namespace

std::unique_ptr<Collector> MakeHostCollector(const CollectorSource& source) {
  return std::make_unique<HostCollector>(source);
}

}  // namespace trainrules
