#include "readers/kineto/kineto_trace.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "readers/kineto/float_ops.h"
#include "readers/problem_log.h"
#include "readers/profiles/chrome_trace.h"
#include "readers/profiles/delivery.h"
#include "readers/profiles/timeline.h"

namespace trainrules::kineto {
namespace {

using profiles::JsonValue;
using profiles::TraceEvent;

enum class Category : uint8_t {
  kOperation,
  kLabel,
  kCall,
  kPython,
  kKernel,
  kCopy,
  kFill,
  kCounters,
  kNoWork,
};

// An event of any other category is a label.
Category CategoryOf(std::string_view name) {
  constexpr auto kCategories = std::to_array<std::pair<std::string_view, Category>>({
      {"cpu_op", Category::kOperation},
      {"cuda_runtime", Category::kCall},
      {"kernel", Category::kKernel},
      {"python_function", Category::kPython},
      {"cuda_driver", Category::kCall},
      {"gpu_memcpy", Category::kCopy},
      {"gpu_memset", Category::kFill},
      {"operator", Category::kOperation},
      {"runtime", Category::kCall},
      {"memcpy", Category::kCopy},
      {"memset", Category::kFill},
      {"xpu_runtime", Category::kCall},
      {"cuda_profiler_range", Category::kCounters},
      {"gpu_user_annotation", Category::kNoWork},
      {"cuda_sync", Category::kNoWork},
      {"overhead", Category::kNoWork},
      {"trace", Category::kNoWork},
  });
  const auto same_letter = [](char a, char b) { return a == b || (IsUpper(a) && a + 32 == b); };
  for (const auto& [known, category] : kCategories) {
    if (std::ranges::equal(name, known, same_letter)) return category;
  }
  return Category::kLabel;
}

class KinetoHandler : public profiles::TraceHandler {
 public:
  KinetoHandler(std::string path, std::string worker, SeriesTable& series)
      : path_(std::move(path)), worker_(std::move(worker)), series_(series) {
    timeline_.unix_base = 0;
  }

  void OnEvent(const TraceEvent& event) override {
    if (event.name == "[memory]") AddMemory(event);
    if (event.phase != "X") return;
    switch (const Category category = CategoryOf(event.category)) {
      case Category::kKernel:
        return AddWork(event, profiles::KernelActivity(event.name));
      case Category::kCopy:
        return AddWork(event, profiles::CopyActivity(event.name));
      case Category::kFill:
        return AddWork(event, Activity::kFill);
      case Category::kCall:
        return AddCall(event);
      case Category::kPython:
        return timeline_.AddHost(event.period(), event.name, ThreadOf(event), Activity::kPython);
      case Category::kOperation:
      case Category::kLabel:
        return AddOperation(event, category == Category::kLabel);
      case Category::kCounters:
        uses_device_ = true;
        return;
      case Category::kNoWork:
        return;
    }
  }

  void OnMember(std::string_view key, const JsonValue& value) override {
    if (key == "baseTimeNanoseconds") timeline_.unix_base = value.Integer();
    if (key == "distributedInfo") {
      const int64_t rank = value.Member("rank").Integer().value_or(-1);
      if (rank >= 0) worker_ = std::to_string(rank);
    }
    if (key != "deviceProperties") return;
    for (const JsonValue& device : value.Items()) {
      timeline_.device_models[device.Member("id").Decoded()] = device.Member("name").Decoded();
    }
  }

  void Finish(bool is_whole, Batch& batch) override {
    ProblemLog problems(path_);
    timeline_.device_hidden = uses_device_ && timeline_.work.empty();
    if (is_whole && timeline_.device_hidden) {
      problems.Note(batch, std::nullopt,
                    "the GPU was used and the trace has no kernels, so its idle time is unknown");
    }
    if (is_whole && timeline_.steps.empty()) {
      problems.Note(batch, std::nullopt,
                    "the trace marks no steps: give torch.profiler.profile a schedule, and call "
                    "its step() after each one");
    }
    Profile profile = profiles::Analyse(timeline_);
    profile.path = path_;
    profile.worker = worker_;
    if (!is_whole) profiles::KeepOnlyStepTimes(profile);
    profiles::Deliver(std::move(profile), series_, batch);
  }

 private:
  std::string_view ThreadOf(const TraceEvent& event) {
    return thread_.assign(event.process).append("/").append(event.thread);
  }

  void AddWork(const TraceEvent& event, Activity activity) {
    const JsonValue device = event.Arg("device");
    timeline_.AddDevice(event.period(), event.name, device ? device.text : event.process, activity,
                        event.Arg("correlation").Integer().value_or(profiles::kNoCorrelation));
  }

  void AddCall(const TraceEvent& event) {
    uses_device_ = uses_device_ || event.name.find("LaunchKernel") != std::string_view::npos;
    timeline_.AddHost(event.period(), event.name, ThreadOf(event), Activity::kCall);
    if (const auto id = event.Arg("correlation").Integer()) timeline_.AddLaunch(*id, event.start);
  }

  // Older versions file steps and the loader under operations.
  void AddOperation(const TraceEvent& event, bool is_label) {
    constexpr std::string_view kStep = "ProfilerStep#";
    if (event.name.starts_with(kStep)) {
      if (const auto step = JsonValue{event.name.substr(kStep.size())}.Integer()) {
        timeline_.AddStep({event.period(), *step});
        if (is_label) return;
      }
    }
    const bool waits = event.name.starts_with("enumerate(DataLoader)") ||
                       event.name.starts_with("enumerate(DataPipe)");
    timeline_.AddHost(event.period(), event.name, ThreadOf(event),
                      is_label ? Activity::kLabel : Activity::kOperation,
                      waits ? InputRole::kWaits : InputRole::kNone);
    if (const double count = FloatOpsOf(event); IsKnown(count)) {
      timeline_.AddFloatOps(event.name, count);
    }
  }

  void AddMemory(const TraceEvent& event) {
    const auto in_use = event.Arg("Total Allocated").Integer();
    if (!in_use) return;
    const bool on_host = event.Arg("Device Type").Integer().value_or(0) == 0;
    timeline_.AddAllocation(event.start, event.Arg("Bytes").Integer().value_or(0), *in_use,
                            ThreadOf(event), on_host ? "" : event.Arg("Device Id").text);
  }

  std::string path_;
  std::string worker_;
  SeriesTable& series_;
  profiles::Timeline timeline_;
  std::string thread_;
  bool uses_device_ = false;
};

}  // namespace

std::unique_ptr<Reader> ReadTrace(const std::filesystem::path& path, std::string worker,
                                  const ReadContext& context) {
  return profiles::ReadChromeTrace(
      path, context.storage,
      std::make_unique<KinetoHandler>(path, std::move(worker), context.series));
}

}  // namespace trainrules::kineto
