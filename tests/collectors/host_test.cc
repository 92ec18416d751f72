#include <fmt/core.h>
#include <gmock/gmock.h>

#include "collectors/host/process_tree.h"
#include "tests/collectors/readings.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::UnorderedElementsAre;

constexpr int64_t kGib = int64_t{1} << 30;

// A machine of 100 GiB and three cores, on which process 10 may use the first two.
class Host : public ::testing::Test {
 protected:
  void SetUp() override {
    source.proc = dir.path() + "/proc";
    source.cgroup = dir.path() + "/cgroup";
    source.pid = 10;
    dir.Write("proc/meminfo", "MemTotal: 104857600 kB\nMemFree: 1 kB\nMemAvailable: 62914560 kB\n");
    dir.Write("proc/10/status", "RssAnon:\t4096 kB\nCpus_allowed_list:\t0-1\n");
    AddProcess(10, 1);
    SetTicks(0, 0, 0);
  }

  void AddProcess(int pid, int parent, int start = 5) const {
    dir.Write(
        fmt::format("proc/{}/stat", pid),
        fmt::format("{} (a) 9 b) S {} 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 {}", pid, parent, start));
  }
  void SetTicks(int busy, int idle, int waiting) const {
    const std::string ticks = fmt::format("{} 0 0 {} {} 0 0 0 0 0\n", busy, idle, waiting);
    dir.Write("proc/stat", fmt::format("cpu  {0}cpu0 {0}cpu1 {0}cpu2 0 0 0 {1} 0 0 0 0 0 0\n",
                                       ticks, busy + idle + waiting));
  }

  TempDir dir;
  CollectorSource source{CollectorSource::Kind::kHost};
};

TEST_F(Host, CountsOnlyTheJobsCoresAndSharedPagesOnce) {
  AddProcess(11, 10);
  AddProcess(12, 1);
  dir.Write("proc/11/smaps_rollup", "Rss: 99999 kB\nPss_Anon: 1024 kB\nPss_Shmem: 2048 kB\n");
  dir.Write("proc/12/smaps_rollup", "Pss_Anon: 500000 kB\n");
  const auto collector = MakeHostCollector(source);
  auto values = SampleOf(*collector);
  EXPECT_EQ(values.at("job/memory_mib"), 7);
  EXPECT_EQ(values.at("host/memory_percent"), 40);
  EXPECT_EQ(values.at("host/memory_left_mib"), 60 * 1024);
  EXPECT_FALSE(values.contains("host/cpu_percent"));

  SetTicks(70, 5, 25);
  values = SampleOf(*collector);
  EXPECT_EQ(values.at("host/cpu_percent"), 70);
  EXPECT_EQ(values.at("host/iowait_percent"), 25);
  SetTicks(70, 115, 15);  // The kernel's count of waits can fall.
  EXPECT_EQ(SampleOf(*collector).at("host/iowait_percent"), 0);
}

TEST_F(Host, TakesTheLimitsOfAGroupAboveInVersion2) {
  dir.Write("proc/10/cgroup", "0::/job/step\n");
  dir.Write("cgroup/job/step/memory.max", "max\n");
  dir.Write("cgroup/job/step/cpu.max", "max 100000\n");
  dir.Write("cgroup/job/step/memory.events", "oom 9\noom_kill 2\n");
  dir.Write("cgroup/job/step/io.pressure", "some avg10=0.00 total=0\nfull avg10=0.00 total=0\n");
  dir.Write("cgroup/job/memory.max", std::to_string(8 * kGib));
  dir.Write("cgroup/job/memory.stat",
            fmt::format("anon {}\nfile {}\nshmem {}\n", 5 * kGib, kGib, kGib));
  dir.Write("cgroup/job/cpu.max", "50000 100000\n");
  dir.Write("cgroup/job/cpu.stat", "usage_usec 0\n");
  const auto collector = MakeHostCollector(source);
  auto values = SampleOf(*collector);
  EXPECT_EQ(values.at("host/memory_percent"), 75);
  EXPECT_EQ(values.at("host/oom_kills"), 0);

  SetTicks(1, 99, 0);
  dir.Write("cgroup/job/cpu.stat", "usage_usec 900000000\n");
  dir.Write("cgroup/job/step/io.pressure", "some avg10=0.00 total=900000000\n");
  values = SampleOf(*collector);
  EXPECT_EQ(values.at("host/cpu_percent"), 100);
  EXPECT_EQ(values.at("host/iowait_percent"), 100);

  std::filesystem::remove_all(source.proc / "10");
  dir.Write("cgroup/job/step/memory.events", "oom_kill 3\n");
  EXPECT_EQ(SampleOf(*collector), (std::map<std::string, double>{{"host/oom_kills", 1}}));
}

TEST_F(Host, ReadsVersion1AtAContainersMount) {
  dir.Write("proc/10/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/\n");
  dir.Write("cgroup/memory/memory.limit_in_bytes", std::to_string(4 * kGib));
  dir.Write("cgroup/memory/memory.stat", fmt::format("rss 1\ntotal_rss {}\n", kGib));
  dir.Write("cgroup/cpu/cpu.cfs_quota_us", "100000");
  dir.Write("cgroup/cpu/cpu.cfs_period_us", "100000");
  dir.Write("cgroup/cpuacct/cpuacct.usage", "0");
  const auto collector = MakeHostCollector(source);
  EXPECT_EQ(SampleOf(*collector).at("host/memory_percent"), 25);
  dir.Write("cgroup/cpuacct/cpuacct.usage", "900000000000");
  dir.Write("cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  const auto values = SampleOf(*collector);
  EXPECT_EQ(values.at("host/cpu_percent"), 100);
  EXPECT_EQ(values.at("host/memory_percent"), 40);
}

TEST_F(Host, ASidecarFindsTheJobByAPidFileAndItsGroupThroughItsRoot) {
  source.pid = 0;
  source.pid_file = dir.path() + "/pid";
  dir.Write("proc/10/cgroup", "0::/../trainer\n");
  dir.Write("proc/10/root/sys/fs/cgroup/memory.max", std::to_string(2 * kGib));
  dir.Write("proc/10/root/sys/fs/cgroup/memory.stat", fmt::format("anon {}\n", kGib));
  const auto collector = MakeHostCollector(source);
  EXPECT_TRUE(SampleOf(*collector).empty());
  dir.Write("pid", "10\n");
  EXPECT_EQ(SampleOf(*collector).at("host/memory_percent"), 50);
}

TEST_F(Host, ATreeKeepsOrphansButNotALaterOwnerOfTheirPid) {
  AddProcess(11, 10);
  AddProcess(9, 11);
  ProcessTree tree(source.proc, 10);
  const auto pids = [&] {
    std::vector<pid_t> found;
    for (const ProcessState& process : tree.Scan()) found.push_back(process.pid);
    return found;
  };
  EXPECT_THAT(pids(), UnorderedElementsAre(9, 10, 11));
  AddProcess(9, 1);
  AddProcess(11, 1, /*start=*/77);
  AddProcess(12, 9);
  EXPECT_THAT(pids(), UnorderedElementsAre(9, 10, 12));
}

}  // namespace
}  // namespace trainrules::testing
