#include "tests/fuzz/targets.h"

#include <cmath>
#include <cstdlib>
#include <stdexcept>

#include "cli/config/config.h"
#include "cli/config/yaml_text.h"
#include "engine/judge.h"
#include "readers/io/gzip.h"
#include "readers/io/storage.h"
#include "readers/python/call_stats.h"
#include "readers/remote/retry.h"
#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

constexpr std::string_view kEventFile = "events.out.tfevents.1.host";
constexpr std::string_view kPayloadEnd = "\xFE\xED";

bool HasBadGzipCode(const std::string& path) {
  try {
    std::string bytes;
    Gunzip(StreamFile(LocalStorage(), path))->FillTo(SIZE_MAX, bytes);
    return false;
  } catch (const ReadError& error) {
    return std::string_view(error.what()).starts_with("the gzip data is damaged");
  }
}

// Reads the input as a file of that name, whole and as it grows, which must come to the same.
bool ReadAs(std::string_view name, std::string_view input) {
  static const TempDir folder;
  const std::string path = folder.Write(name, input);
  const std::string whole = DumpWhen(path, {});
  // With smaller pieces, many looks in a row find nothing new, which counts as the end.
  const std::string grown = DumpWhen(path, {.most_bytes = 16 + input.size() / 4, .seed = 1});
  // How much ISA-L gives before it meets a bad code depends on where its input was cut.
  if (whole != grown && StartsLikeGzip(input) && HasBadGzipCode(path)) return false;
  if (whole != grown) throw std::logic_error("whole:\n" + whole + "\nin pieces:\n" + grown);
  return whole.starts_with('{');
}

FuzzTarget FileTarget(std::string name, std::string_view file, std::vector<std::string> seeds) {
  return {std::move(name), std::move(seeds),
          [file](std::string_view input) { return ReadAs(file, input); }};
}

// A fuzzer would never hit on a checksum, so this gives each payload its own.
bool ReadPayloads(std::string_view input) {
  std::string file = VersionRecord();
  while (!input.empty()) {
    const std::string_view payload = input.substr(0, input.find(kPayloadEnd));
    file += Record(payload);
    input.remove_prefix(std::min(input.size(), payload.size() + kPayloadEnd.size()));
  }
  return ReadAs(kEventFile, file);
}

bool ReadMarshalled(std::string_view input) {
  try {
    return !python::ParseCProfile(input).empty();
  } catch (const ReadError&) {
    return false;
  }
}

bool JudgeByConfig(std::string_view text) {
  // A pack can lie in a bucket. This endpoint is refused before any request is made.
  ::setenv("AWS_ENDPOINT_URL_S3", "none", 1);
  Origins origins;
  Config config;
  try {
    config = ParseConfig("fuzz.yaml", text, origins);
  } catch (const LanguageError& error) {
    origins.Describe(error);  // It works out a place in the input.
    return false;
  } catch (const UsageError&) {
    return false;
  } catch (const RemoteError&) {
    return false;
  }
  Series loss;
  loss.name = "loss";
  config.names.Place(loss);
  Judge judge(config.rules, "run");
  for (int64_t i = 0; i < 300; ++i) {
    const auto seconds = static_cast<double>(i);
    // It has a restart, zeros and a NaN.
    const Sample sample{&loss, i % 200, seconds, i == 90 ? NAN : std::fmod(seconds, 7)};
    judge.Feed({&sample, 1});
  }
  return judge.Finish().run.judged;
}

bool JudgeByCondition(std::string_view condition) {
  return JudgeByConfig("packs: []\nrules: {name: r, select: {name: loss}, when: " +
                       YamlScalar(std::string(condition)) + "}");
}

std::string Fixture(const std::string& path) {
  return ReadFile(ProjectPath("tests/fixtures/" + path));
}

}  // namespace

std::vector<FuzzTarget> FuzzTargets() {
  const std::vector<float> values = {0, 1.5, -2, NAN};
  std::string records = VersionRecord();
  std::string payloads;
  for (const std::string& record :
       {ScalarRecord("loss", 1, 0.5), HistogramRecord("w", 1, std::span(values).first(3)),
        TensorRecord("g", 2, values), SmdebugRecord("s", 2, values)}) {
    records += record;
    payloads.append(record.substr(12, record.size() - 16)).append(kPayloadEnd);
  }
  const auto checkpoint = [](const char* name) {
    return Fixture(std::string("checkpoints/values/") + name);
  };
  return {
      FileTarget("records", kEventFile, {records}),
      {"events", {payloads}, ReadPayloads},
      FileTarget("pickle", "model.pt",
                 {checkpoint("legacy.pt"), checkpoint("zip.pt"), checkpoint("protocol5.pt")}),
      FileTarget("npy", "array.npy", {checkpoint("lone.big.npy")}),
      FileTarget("npz", "arrays.npz", {checkpoint("stored.npz"), checkpoint("deflated.npz")}),
      FileTarget("safetensors", "model.safetensors", {checkpoint("safe.safetensors")}),
      FileTarget("console", "train.log",
                 {"step 1 | loss 2.5 | lr 1e-3\nstep 2 | loss nan | lr 1e-3\nstep 3 | loss 2\n",
                  "{'loss': 1.5, 'step': 1}\n{'loss': 1.25, 'step': 2}\n{'loss': 1, 'step': 3}\n"}),
      FileTarget(
          "table", "metrics.csv",
          {"step,loss,\"val, acc\"\r\n1,2.5,\r\n2,nan,0.5\r\n",
           "epoch\tloss\ttime\n0\t1e-3\t2026-01-02 03:04:05\n1\t-inf\t2026-01-02 03:04:06\n"}),
      FileTarget("json", "metrics.json",
                 {"{\"step\": 1, \"loss\": 2}\n{\"step\": 2, \"loss\": NaN, \"a\": {\"b\": 1}}\n",
                  R"([{"step": 1, "loss": 2}, {"step": 2, "loss": 1, "note": "a \" ]"}])"}),
      FileTarget("trace", "host.1.pt.trace.json", {R"({"schemaVersion": 1, "traceEvents": [
{"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "pid": 1, "tid": 1, "ts": 0, "dur": 90},
{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": 5, "dur": 9},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": 6, "dur": 2,
 "args": {"correlation": 3}},
{"ph": "X", "cat": "kernel", "name": "gemm<\"]}\">", "pid": 0, "tid": 7, "ts": 10, "dur": 40,
 "args": {"device": 0, "stream": 7, "correlation": 3}}]})"}),
      FileTarget(
          "gpu", "gpu.txt",
          {"timestamp, index, utilization.gpu [%]\n2026/03/01 08:00:00.100, 0, 97 %\n",
           "# gpu  pwr  sm  mem\n# Idx  W  %  %\n 0  70  91  -\n 1  65  3  2\n",
           "# TYPE DCGM_FI_DEV_GPU_UTIL gauge\nDCGM_FI_DEV_GPU_UTIL{gpu=\"0\",pod=\"a\\\"\"} 9\n",
           "Sun Mar  1 08:00:00 2026\n+------+\n"
           "| NVIDIA-SMI 550.54     Driver Version: 550.54  CUDA Version: 12.4 |\n"
           "|   3  NVIDIA L4         Off | 00000000:00:03.0 Off |          0 |\n"
           "| N/A   41C    P0  30W / 72W | 9000MiB / 23034MiB | 50%   Default |\n"}),
      FileTarget("xplane", "host.xplane.pb",
                 {Fixture("tf_profile/old_slow_input/plugins/profile/2026_12_25_10_08_24/"
                          "host.xplane.pb")}),
      FileTarget("tfprof", "run_meta_2",
                 {Fixture("tfprof/binary/trace_2.pb"), Fixture("tfprof/text/run_meta_2"),
                  Fixture("tfprof/dumps/profile_1")}),
      {"cprofile",
       {Fixture("smprofiler/framework/pytorch/cprofile/0-algo-1/train-9-stepstart-"
                "1798193228131443.5_train-9-stepend-1798193228189412.0/python_stats")},
       ReadMarshalled},
      {"language",
       {"value > 2 * median(previous(value), 10) or not finite",
        "if(changed(value), zscore(value, 20 steps), ema(value, 0.1)) >= -1e3 ** 2",
        R"(share(value == 0, 30s) > 0.1 and name matches "l*" and mode in ["train", "eval"])"},
       JudgeByCondition},
      {"config",
       {R"yaml(packs: []
collections: {losses: [l*]}
rules:
  - name: jump
    select: &losses {collection: losses, except: {regex: "^x"}}
    params: {factor: {default: 2}}
    let: {usual: "mean(previous(value), 5)"}
    when: value > factor * usual
    for: [2, 1 steps]
    message: "{name} {value:.3g}"
  - {use: loss_spike, select: *losses}
)yaml"},
       JudgeByConfig},
  };
}

}  // namespace trainrules::testing
