#include <dlfcn.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <set>

#include "collectors/sampler.h"
#include "tests/collectors/readings.h"
#include "tests/support/harness.h"
#include "tests/support/receiver.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using Values = std::map<std::string, double>;

class Nvml : public ::testing::Test {
 protected:
  void SetUp() override {
    // Once it is loaded, the product finds it by its name.
    ASSERT_NE(::dlopen((NvmlDoubleFolder() / "libnvidia-ml.so.1").c_str(), RTLD_NOW), nullptr);
    ::setenv("NVML_DOUBLE", dir.Write("gpus", "").c_str(), 1);
    ::unsetenv("CUDA_VISIBLE_DEVICES");
    source.proc = dir.path() + "/proc";
  }

  void Set(const std::string& settings) const { dir.Write("gpus", settings); }

  // Process 10 with its child 11.
  void AddJob(const std::string& variables, bool has_pids_of_host) {
    source.pid = 10;
    dir.Write("proc/10/stat", "10 (sh) S 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 5");
    dir.Write("proc/11/stat", "11 (python) S 10 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 6");
    dir.Write("proc/10/environ", std::string("A=1\0", 4) + variables);
    fs::create_directories(source.proc / "self/ns");
    fs::create_symlink(has_pids_of_host ? "pid:[4026531836]" : "pid:[4026532000]",
                       source.proc / "self/ns/pid");
  }

  static std::set<std::string> DevicesOf(Collector& collector) {
    std::set<std::string> devices;
    for (const Readings& readings : collector.Sample()) devices.insert(readings.device);
    return devices;
  }

  TempDir dir;
  CollectorSource source;
};

TEST_F(Nvml, ReadsEachGaugeInNvidiaSmisUnits) {
  Set("uncorrected 2 pending 1");
  EXPECT_EQ(SampleOf(*MakeNvmlCollector(source)),
            (Values{{"0 clocks.current.sm [MHz]", 1980},
                    {"0 clocks_event_reasons.active", 4},
                    {"0 ecc.errors.corrected.volatile.total", 7},
                    {"0 ecc.errors.uncorrected.volatile.total", 2},
                    {"0 gpu.lost", 0},
                    {"0 memory.total [MiB]", 80000},
                    {"0 memory.used [MiB]", 60000},
                    {"0 power.draw [W]", 600},
                    {"0 power.limit [W]", 700},
                    {"0 remapped_rows.failure", 0},
                    {"0 remapped_rows.pending", 1},
                    {"0 temperature.gpu", 60},
                    {"0 utilization.gpu [%]", 90},
                    {"0 utilization.memory [%]", 40},
                    {"0 xid", 0}}));
}

std::vector<int> DocumentedErrors() {
  std::vector<int> errors = {999};
  for (int error = 1; error <= 30; ++error) errors.push_back(error);
  return errors;
}

TEST_F(Nvml, EachErrorLeavesItsReadingOutAndTwoMeanALostGpu) {
  for (const int error : DocumentedErrors()) {
    SCOPED_TRACE(error);
    const bool is_lost = error == 15 || error == 16;
    Set(fmt::format("nvmlDeviceGetUtilizationRates {}", error));
    Values values = SampleOf(*MakeNvmlCollector(source));
    EXPECT_FALSE(values.contains("0 utilization.gpu [%]"));
    EXPECT_EQ(values.at("0 power.draw [W]"), 600);
    EXPECT_EQ(values.at("0 gpu.lost"), is_lost ? 1 : 0);

    Set(fmt::format("status {}", error));
    EXPECT_EQ(SampleOf(*MakeNvmlCollector(source)),
              (is_lost ? Values{{"0 gpu.lost", 1}} : Values()));

    Set(fmt::format("gpus 2 nvmlDeviceGetHandleByIndex_v2.0 {}", error));
    values = SampleOf(*MakeNvmlCollector(source));
    EXPECT_EQ(values.contains("0 gpu.lost"), is_lost);
    EXPECT_EQ(values.at("1 utilization.gpu [%]"), 90);

    for (const char* function : {"nvmlInit_v2", "nvmlDeviceGetCount_v2"}) {
      Set(fmt::format("{} {}", function, error));
      EXPECT_THROW(MakeNvmlCollector(source), Unavailable);
    }
  }
  Set("nvmlInit_v2 18");
  EXPECT_THAT([&] { MakeNvmlCollector(source); },
              ThrowsMessage<Unavailable>(HasSubstr("differ in version")));
  Set("nvmlDeviceGetMemoryInfo_v2 13");
  EXPECT_EQ(SampleOf(*MakeNvmlCollector(source)).at("0 memory.used [MiB]"), 60500);
}

TEST_F(Nvml, OnTheHostAGpuIsTheJobsOnceOneOfItsProcessesUsesIt) {
  AddJob("CUDA_VISIBLE_DEVICES=0", /*has_pids_of_host=*/true);
  Set("gpus 3");
  const auto collector = MakeNvmlCollector(source);
  EXPECT_THAT(DevicesOf(*collector), IsEmpty());
  Set("gpus 3 pid.2 11");
  EXPECT_THAT(DevicesOf(*collector), ElementsAre("2"));
  Set("gpus 3 xid 79 xid_gpu 1");
  EXPECT_EQ(SampleOf(*collector).at("2 xid"), 0);
  Set("gpus 3 xid 48 xid_gpu 2");
  EXPECT_EQ(SampleOf(*collector).at("2 xid"), 48);

  Set("gpus 3 nvmlDeviceGetComputeRunningProcesses_v3 4");
  EXPECT_THAT(DevicesOf(*MakeNvmlCollector(source)), ElementsAre("0"));
}

TEST_F(Nvml, InAContainerTheVisibleGpusAreTheJobsUntilItsPidsShow) {
  AddJob("CUDA_VISIBLE_DEVICES=3,GPU-1", /*has_pids_of_host=*/false);
  Set("gpus 4 pid.0 11");
  const auto collector = MakeNvmlCollector(source);
  EXPECT_THAT(DevicesOf(*collector), ElementsAre("1", "3"));
  Set("gpus 4 pid.3 11");
  EXPECT_THAT(DevicesOf(*collector), ElementsAre("3"));

  source.devices = {"2"};
  EXPECT_THAT(DevicesOf(*MakeNvmlCollector(source)), ElementsAre("2"));
  source.devices = {"7"};
  EXPECT_THAT([&] { MakeNvmlCollector(source); },
              ThrowsMessage<Unavailable>(HasSubstr("'devices' names none of the GPUs: '7'")));
}

TEST_F(Nvml, AMigInstanceHasMemoryButNoUtilizationNorItsNeighboursXids) {
  AddJob("CUDA_VISIBLE_DEVICES=MIG-201-aaaa", /*has_pids_of_host=*/false);
  Set("gpus 2 mig.1 1 xid 31 xid_gpu 1 xid_instance 1");
  const auto collector = MakeNvmlCollector(source);
  const Values values = SampleOf(*collector);
  EXPECT_THAT(DevicesOf(*collector), ElementsAre("1", "1/2"));
  EXPECT_EQ(values.at("1/2 memory.used [MiB]"), 60000);
  EXPECT_EQ(values.at("1 power.draw [W]"), 600);
  EXPECT_EQ(values.count("1 utilization.gpu [%]") + values.count("1/2 utilization.gpu [%]"), 0);
  EXPECT_EQ(values.at("1 xid"), 0);
  Set("gpus 2 mig.1 1 xid 13 xid_gpu 1 xid_instance 2");
  EXPECT_EQ(SampleOf(*collector).at("1 xid"), 13);
}

TEST_F(Nvml, AMissingDriverIsSaidOnceAndLeavesNoLog) {
  Set("nvmlInit_v2 9");
  source.log.path = dir.path() + "/gpu.jsonl";
  std::vector<std::string> said;
  Sampler(source, {[&](const std::string& line) { said.push_back(line); }}).Stop();
  EXPECT_THAT(said, ElementsAre("note: no nvml readings: the NVIDIA driver is not loaded"));
  EXPECT_FALSE(fs::exists(source.log.path));
}

}  // namespace
}  // namespace trainrules::testing
