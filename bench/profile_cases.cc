#include "bench/profile_cases.h"

#include <fmt/core.h>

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
constexpr double kLoaderUs = 5'000;
// Enough for two steps to outweigh the 50 that input_bound looks at.
constexpr double kSlowLoaderUs = 2'000'000;
constexpr int64_t kSlowSteps = 2;

// Two nested operations for each kernel. As in a real trace, all of the host's come first.
void Generate(const fs::path& folder, int64_t steps, int64_t slow_steps) {
  fs::create_directories(folder);
  std::ofstream file(folder / "rank0.pt.trace.json", std::ios::binary);
  testing::TraceWriter trace;
  for (const bool on_host : {true, false}) {
    double start = 0;
    for (int64_t step = 0; step < steps; ++step) {
      const double loader = step < steps - slow_steps ? kLoaderUs : kSlowLoaderUs;
      const double length = loader + kKernelsPerStep * kGapUs;
      if (on_host) {
        trace.Step(step, start, length);
        trace.Loader(start, loader);
      }
      for (int i = 0; i < kKernelsPerStep; ++i) {
        const double at = start + loader + i * kGapUs;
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
      start += length;
    }
  }
  if (!(file << trace.Finish()).flush()) throw std::runtime_error("cannot write the trace");
}

double TraceMegabytes(const fs::path& folder) {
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

// It ends in steps that wait for their data.
std::vector<std::string> GenerateGzipped(const fs::path& folder, int64_t steps) {
  Generate(folder, steps, kSlowSteps);
  if (TimeCommand({"gzip", folder / "rank0.pt.trace.json"}, "/dev/null").exit_code != 0) {
    throw std::runtime_error("gzip failed");
  }
  return {fmt::format("step_outlier@{}", steps - kSlowSteps),
          fmt::format("input_bound@{}", steps - 1)};
}

// It leaves out the last step.
double BusyTimeOfHta(int64_t steps) {
  return static_cast<double>(steps - 1) * kKernelsPerStep * kKernelUs;
}

}  // namespace

Case TraceCase() {
  return {.name = "trace",
          .description = "a gzipped PyTorch trace, with 3.1 MB of JSON",
          .generate = GenerateGzipped,
          .steps = 12,
          .peer = Case::Peer{"hta", 25, BusyTimeOfHta},
          .has_flat_memory = false};
}

bool MeasureLargeTrace(const Settings& settings, const fs::path& folder) {
  constexpr double kLeastMegabytes = 2000;
  constexpr double kMostMegabytes = 400;
  const int64_t steps = settings.Scaled(710);
  Generate(folder, steps, 0);
  const Timing timing = TimeProfile(settings.binary, folder, steps);
  const double megabytes = TraceMegabytes(folder);
  fs::remove_all(folder);
  const bool met =
      megabytes >= settings.scale * kLeastMegabytes && timing.peak_megabytes < kMostMegabytes;
  fmt::print(
      "large-trace: a PyTorch trace ({:.0f} MB), once\n"
      "  rules  {:.3f} s of CPU, {:.0f} MB at peak\n"
      "  target under {} MB: {}\n",
      megabytes, timing.cpu_seconds, timing.peak_megabytes, kMostMegabytes,
      met ? "met" : "NOT MET");
  return met;
}

}  // namespace trainrules::bench
