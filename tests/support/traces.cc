#include "tests/support/traces.h"

#include <fmt/core.h>

#include <utility>

namespace trainrules::testing {
namespace {

constexpr double kClockAtStart = 1e9;
constexpr int kProcess = 4242;

}  // namespace

TraceWriter::TraceWriter(int rank)
    : text_(fmt::format(R"({{
  "schemaVersion": 1,
  "deviceProperties": [{{"id": 0, "name": "Made-up GPU"}}],
  "distributedInfo": {{"backend": "nccl", "rank": {}, "world_size": 8}},
  "traceEvents": [)",
                        rank)) {}

void TraceWriter::Raw(std::string_view event) {
  text_.append(std::exchange(separator_, ",")).append("\n  ").append(event);
}

void TraceWriter::Event(std::string_view category, std::string_view name, double start,
                        double length, std::string_view args, int stream) {
  Raw(fmt::format(R"({{
    "ph": "X", "cat": "{}", "name": "{}", "pid": {}, "tid": {},
    "ts": {:.3f}, "dur": {:.3f},
    "args": {{
      "External id": {}{}{}
    }}
  }})",
                  category, name, stream == 0 ? kProcess : 0, stream == 0 ? kProcess : stream,
                  kClockAtStart + start, length, correlation_, args.empty() ? "" : ", ", args));
}

void TraceWriter::Step(int64_t step, double start, double length) {
  Event("user_annotation", fmt::format("ProfilerStep#{}", step), start, length);
}

void TraceWriter::Loader(double start, double length) {
  Event("user_annotation", "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", start,
        length);
}

void TraceWriter::Operation(std::string_view name, double start, double length) {
  Event("cpu_op", name, start, length,
        R"("Record function id": 0, "Sequence number": 1080, "Fwd thread id": 1, "Ev Idx": 17)");
}

void TraceWriter::Kernel(std::string_view name, double launch, double start, double length,
                         int stream, std::string_view category) {
  const auto arrow = [&](std::string_view phase, int process, int thread, double time) {
    Raw(fmt::format(R"({{
    "ph": "{}", "id": {}, "pid": {}, "tid": {}, "ts": {:.3f},
    "cat": "ac2g", "name": "ac2g"
  }})",
                    phase, correlation_, process, thread, kClockAtStart + time));
  };
  ++correlation_;
  Event("cuda_runtime", "cudaLaunchKernel", launch, 4,
        fmt::format(R"("cbid": 211, "correlation": {})", correlation_));
  arrow("s", kProcess, kProcess, launch);
  Event(category, name, start, length,
        fmt::format(R"("queued": 0, "device": 0, "context": 1,
      "stream": {}, "correlation": {},
      "registers per thread": 40, "shared memory": 400, "blocks per SM": 4.74,
      "grid": [512, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 30)",
                    stream, correlation_),
        stream);
  arrow("f", 0, stream, start);
}

std::string TraceWriter::Take() { return std::exchange(text_, {}); }

std::string TraceWriter::Finish() {
  return Take() + "\n  ],\n  \"baseTimeNanoseconds\": 1700000000000000000\n}\n";
}

}  // namespace trainrules::testing
