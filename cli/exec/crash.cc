#include "cli/exec/crash.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <map>

#include "cli/exec/job.h"
#include "collectors/host/kernel_files.h"
#include "model/text.h"
#include "readers/console/captured_output.h"
#include "readers/console/line_parser.h"
#include "readers/console/prefix.h"

namespace trainrules::exec {
namespace {

// The likeliest root first: when one rank dies, the others time out.
enum class Sign : uint8_t {
  kXid,
  kGpuMemory,
  kHostMemory,
  kNumerics,
  kKilled,
  kNcclTimeout,
  kException
};

constexpr std::string_view kHostMemory = "out of host memory";

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool ContainsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return Contains(text, part); });
}

// What lies between `before` and `after`, or "".
std::string_view Between(std::string_view text, std::string_view before, std::string_view after) {
  const size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  const size_t end = text.find(after);
  return end == std::string_view::npos ? std::string_view() : text.substr(0, end);
}

bool IsOutOfGpuMemory(std::string_view line) {
  return ContainsAny(
             line, {"CUDA out of memory", "CUDA error: out of memory", "HIP out of memory",
                    "CUDA_ERROR_OUT_OF_MEMORY", "cudaErrorMemoryAllocation",
                    "CUBLAS_STATUS_ALLOC_FAILED", "cuda.memory.OutOfMemoryError",
                    "Cuda failure 2 'out of memory'", "Out of memory while trying to allocate"}) ||
         (Contains(line, "OOM when allocating") && Contains(line, "GPU"));
}

bool IsOutOfHostMemory(std::string_view line) {
  return line.starts_with("MemoryError") ||
         ContainsAny(line, {"ArrayMemoryError", "DefaultCPUAllocator: can't allocate memory",
                            "DefaultCPUAllocator: not enough memory", "std::bad_alloc",
                            "Cannot allocate memory", "OOM when allocating", "oom-kill event",
                            "oom_kill event"});
}

bool IsNcclTimeout(std::string_view line) {
  if (Contains(line, "Watchdog caught collective operation timeout")) return true;
  const std::string lower = Lowercase(line);
  return Contains(lower, "nccl") && !Contains(line, "NCCL INFO") &&
         ContainsAny(lower, {" timed out", "wait timeout", "watchdog timeout"});
}

// "ValueError" of Python's "ValueError: too large", or "".
std::string_view ExceptionOf(std::string_view line) {
  const std::string_view name = line.substr(0, line.find(':'));
  const bool is_name = !Contains(name, " ") && name.size() < 200 &&
                       (name.ends_with("Error") || name.ends_with("Exception"));
  // torchrun's own, which follows that of the rank.
  if (!is_name || name.ends_with("ChildFailedError")) return {};
  return name.substr(name.rfind('.') + 1);
}

// Running out of memory does not show as one of these.
bool IsOfTheScript(std::string_view exception) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"AttributeError", "FileNotFoundError", "IndexError", "KeyError", "ModuleNotFoundError",
       "NameError", "PermissionError", "TypeError", "ValueError", "ZeroDivisionError"});
  return std::ranges::count(kNames, exception) > 0;
}

// Reads the output in order. An error that training went on after was handled, and is forgotten.
class OutputSigns {
 public:
  explicit OutputSigns(std::string_view output) {
    const auto parser = console::MakePairParser("");
    std::string plain;
    for (std::string_view line : kernel::Split(output, "\r\n")) {
      if (line.starts_with(console::kTimeMark)) {
        time_ = kernel::Number(line.substr(console::kTimeMark.size())).value_or(time_);
        continue;
      }
      const console::ParsedLine* parsed = parser->Parse(line);
      if (parsed != nullptr && !parsed->readings.empty() && (parsed->step || parsed->epoch)) {
        // Within a second, it may only have been printed out of order.
        std::erase_if(found_, [&](const auto& entry) { return entry.second.time < time_ - 1; });
      }
      line = console::WithoutEscapes(line, plain);
      console::TakePrefix(line);
      FollowStack(Trim(line));
      Classify(Trim(line));
    }
  }

  const Crash* Find(Sign sign) const {
    const auto entry = found_.find(sign);
    return entry == found_.end() ? nullptr : &entry->second.crash;
  }

 private:
  struct Finding {
    Crash crash;
    double time = 0;
  };

  void Note(Sign sign, std::string cause, std::string_view line) {
    constexpr size_t kLongestEvidence = 300;
    std::string evidence(line.substr(0, kLongestEvidence));
    if (line.size() > kLongestEvidence) evidence += "...";
    found_[sign] = {{std::move(cause), std::move(evidence)}, time_};
  }

  void Classify(std::string_view line) {
    if (const std::string_view code = Between(line, "): ", ","); Contains(line, "NVRM: Xid")) {
      Note(Sign::kXid, fmt::format("Xid {}", kernel::Number(code).value_or(999)), line);
    } else if (Contains(line, "uncorrectable ECC error encountered")) {
      Note(Sign::kXid, "GPU fault: an uncorrectable ECC error", line);
    } else if (IsOutOfGpuMemory(line)) {
      Note(Sign::kGpuMemory, "out of GPU memory", line);
    } else if (IsOutOfHostMemory(line)) {
      Note(Sign::kHostMemory, std::string(kHostMemory), line);
    } else if (const auto what = Between(line, ": Tensor had ", " values"); !what.empty()) {
      Note(Sign::kNumerics,
           fmt::format("check_numerics found {} in op {}{}", what,
                       op_.empty() ? "CheckNumerics" : op_, frame_.empty() ? "" : " at " + frame_),
           op_line_.empty() ? line : op_line_);
    } else if (ContainsAny(line, {"killed by signal: Killed", "exitcode: -9", "signal SIGKILL",
                                  "Signal 9 (SIGKILL)"})) {
      Note(Sign::kKilled, "a process was killed by SIGKILL", line);
    } else if (IsNcclTimeout(line)) {
      Note(Sign::kNcclTimeout, "NCCL time-out", line);
    } else if (const std::string_view exception = ExceptionOf(line); !exception.empty()) {
      // Memory that was only mentioned, and not raised, did not end the job.
      std::erase_if(found_, [&](const auto& entry) {
        return (entry.first == Sign::kGpuMemory || entry.first == Sign::kHostMemory) &&
               IsOfTheScript(exception) && ExceptionOf(entry.second.crash.evidence).empty();
      });
      Note(Sign::kException, fmt::format("{}{}", exception, frame_.empty() ? "" : " at " + frame_),
           line);
    }
  }

  // Keeps the innermost frame of the user's own code, and the op that TensorFlow names.
  void FollowStack(std::string_view line) {
    if (line.starts_with("Traceback (")) frame_ = op_ = op_line_ = "";
    if (line.starts_with("File \"")) {
      const std::string text = std::string(line) + ",";
      SetFrame(Between(text, "\"", "\""), Between(text, "\", line ", ","));
    }
    // Where a graph's op was created, TensorFlow puts an arrow under each frame of the user's.
    if (line.starts_with("-> |"))
      SetFrame(Between(above_, "+ ", " (L"), Between(above_, " (L", ")"));
    above_ = line.starts_with("+ ") ? line : "";
    if (const auto node = Between(line, "Detected at node ", " defined at"); !node.empty()) {
      op_ = node;
      std::erase(op_, '\'');
    } else if (Contains(line, "Detected Infinity or NaN in output")) {
      op_ = Between(line, "op \"", "\"");
      op_line_ = line;
    }
  }

  void SetFrame(std::string_view path, std::string_view line) {
    if (path.empty() || line.empty() || path.starts_with("<frozen") ||
        ContainsAny(path, {"packages/", "/lib/python", "keras/src/", "tensorflow/python/"})) {
      return;
    }
    frame_ = fmt::format("{}:{}", path.substr(path.rfind('/') + 1), line);
  }

  std::map<Sign, Finding> found_;
  double time_ = 0;
  std::string frame_;
  std::string above_;
  std::string op_;
  std::string op_line_;
};

}  // namespace

void MachineSigns::Observe(const Readings& readings, double time) {
  // As in rules/builtin/gpu_fault.yaml.
  constexpr auto kHardware =
      std::to_array<double>({48, 62, 64, 74, 79, 94, 95, 109, 119, 120, 140, 143});
  constexpr auto kHarmless = std::to_array<double>({0, 45, 63, 92, 154});
  for (const auto& [name, value] : readings.values) {
    if (name == kOomKillsReading && value > std::exchange(oom_kills, value)) oom_kill_time = time;
    if (name == kXidReading && std::ranges::count(kHarmless, value) == 0) {
      const bool is_grave = std::ranges::count(kHardware, value) > 0;
      if (is_hardware && !is_grave) continue;
      gpu_fault = fmt::format("Xid {} on GPU {}", value, readings.device);
      is_hardware = is_grave;
      gpu_fault_time = time;
    } else if (name == kGpuLostReading && value != 0 && !is_hardware) {
      gpu_fault = fmt::format("GPU fault: GPU {} was lost", readings.device);
      is_hardware = true;
      gpu_fault_time = time;
    }
  }
}

Crash Diagnose(int wait_status, std::string_view output, const MachineSigns& signs, double time) {
  // The other ranks wait this long for one that has died.
  constexpr double kLongestTimeout = 2000;
  const bool has_gpu_fault =
      !signs.gpu_fault.empty() && time - signs.gpu_fault_time < kLongestTimeout;
  if (has_gpu_fault && signs.is_hardware) return {signs.gpu_fault};
  const OutputSigns found(output);
  for (const Sign sign : {Sign::kXid, Sign::kGpuMemory, Sign::kHostMemory, Sign::kNumerics}) {
    if (const Crash* crash = found.Find(sign)) return *crash;
  }
  const Crash* killed = found.Find(Sign::kKilled);
  const bool was_killed = ExitStatusOf(wait_status) == 128 + SIGKILL;
  // The count may be of a whole machine, so it proves nothing alone.
  if ((was_killed || killed != nullptr) && signs.oom_kills > 0 &&
      time - signs.oom_kill_time < kLongestTimeout) {
    return {std::string(kHostMemory) + ": the kernel killed a process",
            killed != nullptr ? killed->evidence : ""};
  }
  if (killed != nullptr) return *killed;
  const Crash* exception = found.Find(Sign::kException);
  if (has_gpu_fault) return {signs.gpu_fault, exception != nullptr ? exception->evidence : ""};
  if (const Crash* timeout = found.Find(Sign::kNcclTimeout)) return *timeout;
  if (was_killed) return {"a process was killed by SIGKILL"};
  if (WIFSIGNALED(wait_status)) {
    const int signal = WTERMSIG(wait_status);
    return {fmt::format("signal {} ({})", signal, ::strsignal(signal))};
  }
  return exception != nullptr ? *exception : Crash{"its output shows no known cause"};
}

}  // namespace trainrules::exec
