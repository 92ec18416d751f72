#include "bench/profile_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "bench/timing.h"
#include "tests/support/harness.h"
#include "tests/support/traces.h"

namespace trainrules::bench {
namespace {

namespace fs = std::filesystem;
using testing::Json;

constexpr int kKernelsPerStep = 2000;
constexpr double kKernelUs = 30;
constexpr double kGapUs = 50;
constexpr double kLoaderUs = 25'000;
constexpr double kStepUs = kLoaderUs + kKernelsPerStep * kGapUs;

// Two nested operations for each kernel. As in a real trace, all of the host's come first.
int64_t Generate(const fs::path& folder, double megabytes) {
  constexpr double kMegabytesPerStep = 3.1;
  const auto steps = static_cast<int64_t>(std::ceil(megabytes / kMegabytesPerStep));
  fs::create_directories(folder);
  std::ofstream file(folder / "rank0.pt.trace.json", std::ios::binary);
  testing::TraceWriter trace;
  for (const bool on_host : {true, false}) {
    for (int64_t step = 0; step < steps; ++step) {
      const double start = static_cast<double>(step) * kStepUs;
      if (on_host) {
        trace.Step(step, start, kStepUs);
        trace.Loader(start, kLoaderUs);
      }
      for (int i = 0; i < kKernelsPerStep; ++i) {
        const double at = start + kLoaderUs + i * kGapUs;
        if (on_host) {
          trace.Operation(fmt::format("aten::outer_{}", i % 40), at, 20);
          trace.Operation(fmt::format("aten::inner_{}", i % 60), at + 2, 12);
          continue;
        }
        const std::string name =
            i % 100 == 0
                ? "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
                : fmt::format(
                      "void at::native::elementwise_kernel_{}<4, at::native::CUDA"
                      "Functor_add<float>, at::detail::Array<char*, 3> >(int)",
                      i % 70);
        trace.Kernel(name, at + 4, at + 10, kKernelUs);
      }
      file << trace.Take();
    }
  }
  if (!(file << trace.Finish()).flush()) throw std::runtime_error("cannot write the trace");
  return steps;
}

double Megabytes(const fs::path& folder) {
  return static_cast<double>(fs::file_size(folder / "rank0.pt.trace.json")) / 1e6;
}

Timing TimeProfile(const std::string& binary, const fs::path& folder, int64_t steps) {
  const std::string output = folder.string() + ".json";
  const Timing timing = TimeCommand({binary, "profile", folder, "--format", "json"}, output);
  const Json report = Json::Parse(testing::ReadFile(output));
  if (report["step_count"].number() != static_cast<double>(steps) ||
      report["mean_step"]["busy_us"].number() != kKernelsPerStep * kKernelUs ||
      report["mean_step"]["input_wait_us"].number() != kLoaderUs) {
    throw std::runtime_error("the figures are not those that were planted in " + output);
  }
  return timing;
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

bool MeasureBesideHta(const std::string& binary, const fs::path& folder) {
  constexpr double kTarget = 15;
  const char* python = std::getenv("HTA_PYTHON");  // NOLINT(concurrency-mt-unsafe): one thread.
  if (python == nullptr) throw std::runtime_error("HTA_PYTHON is not set; use ./dev bench");
  const int64_t steps = Generate(folder, 50);
  const std::string output = folder.string() + ".hta.json";
  std::vector<double> own;
  std::vector<double> other;
  double other_megabytes = 0;
  Timing timing;
  for (int i = 0; i < 3; ++i) {
    const Timing hta =
        TimeCommand({python, testing::ProjectPath("bench/time_hta.py"), folder}, output);
    if (hta.exit_code != 0) throw std::runtime_error("HolisticTraceAnalysis failed");
    const Json result = Json::Parse(testing::ReadFile(output));
    // It leaves out the last step.
    if (result["busy_us"].number() !=
        static_cast<double>(steps - 1) * kKernelsPerStep * kKernelUs) {
      throw std::runtime_error("HolisticTraceAnalysis found another busy time: see " + output);
    }
    other.push_back(result["cpu_seconds"].number());
    other_megabytes = hta.peak_megabytes;
    timing = TimeProfile(binary, folder, steps);
    own.push_back(timing.cpu_seconds);
  }
  const double ratio = Median(other) / Median(own);
  fmt::print(
      "{}: a PyTorch trace ({:.0f} MB), median of 3\n"
      "  HTA    {:.3f} s of CPU to load it and break its time down, {:.0f} MB at peak\n"
      "  rules  {:.3f} s of CPU ({:.1f}x as fast), {:.0f} MB at peak\n"
      "  target {}x: {}\n",
      kTraceCase, Megabytes(folder), Median(other), other_megabytes, Median(own), ratio,
      timing.peak_megabytes, kTarget, ratio >= kTarget ? "met" : "NOT MET");
  fs::remove_all(folder);
  return ratio >= kTarget;
}

bool MeasureLargeTrace(const std::string& binary, const fs::path& folder) {
  constexpr double kLeastMegabytes = 2000;
  constexpr double kMostMegabytes = 400;
  const Timing timing = TimeProfile(binary, folder, Generate(folder, 1.1 * kLeastMegabytes));
  const double megabytes = Megabytes(folder);
  fs::remove_all(folder);
  const bool met = megabytes >= kLeastMegabytes && timing.peak_megabytes < kMostMegabytes;
  fmt::print(
      "{}: a PyTorch trace ({:.0f} MB), once\n"
      "  rules  {:.3f} s of CPU, {:.0f} MB at peak\n"
      "  target under {} MB: {}\n",
      kLargeTraceCase, megabytes, timing.cpu_seconds, timing.peak_megabytes, kMostMegabytes,
      met ? "met" : "NOT MET");
  return met;
}

}  // namespace trainrules::bench
