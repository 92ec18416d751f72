#include "readers/smprofiler/timeline_events.h"

#include <algorithm>
#include <map>
#include <utility>

#include "model/text.h"
#include "readers/profiles/delivery.h"
#include "readers/profiles/timeline.h"

namespace trainrules::smprofiler {
namespace {

using profiles::StepMark;
using profiles::TraceEvent;

constexpr std::string_view kStepPrefix = "Step:";
constexpr std::string_view kDevicePrefix = "gpu_functions-dev:";
constexpr size_t kMostPhases = UINT16_MAX;
constexpr size_t kMostOpen = 1000;

InputRole RoleOf(std::string_view phase, std::string_view name) {
  if (name.ends_with("DataLoaderIter::GetNext") || name.starts_with("IteratorGetNext")) {
    return InputRole::kWaits;
  }
  const bool loads = phase.starts_with("DataLoader") || phase == "DataIterator";
  return loads ? InputRole::kProduces : InputRole::kNone;
}

// A module's parts are in a phase of their own, though they nest in it.
std::string_view OuterPhase(std::string_view phase) {
  for (const std::string_view outer : {"Forward", "Backward"}) {
    if (phase.starts_with(outer)) return outer;
  }
  return phase;
}

class TimelineHandler : public profiles::TraceHandler {
 public:
  TimelineHandler(std::string path, Node node, SeriesTable& series)
      : path_(std::move(path)), node_(std::move(node)), series_(series) {}

  void OnEvent(const TraceEvent& event) override {
    if (event.phase == "M") {
      if (event.name == "process_name") NameProcess(event);
    } else if (event.phase == "X") {
      AddInterval(PhaseOf(event), event.name, event.period(), event);
    } else if (event.phase == "B") {
      auto& open = PhaseOf(event).open;
      if (open.size() == kMostOpen) open.erase(open.begin());
      open.emplace_back(timeline_.names.Number(event.name), event.start);
    } else if (event.phase == "E") {
      Phase& phase = PhaseOf(event);
      if (phase.open.empty()) return;  // It began in the file before.
      const auto [name, start] = phase.open.back();
      phase.open.pop_back();
      if (start <= event.start && event.start - start <= kLongestNanos) {
        AddInterval(phase, timeline_.names[name], {start, event.start}, event);
      }
    }
  }

  void Finish(bool /*is_whole*/, Batch& batch) override {
    const std::map<std::pair<Mode, int64_t>, Nanos> lengths = StretchSteps();
    timeline_.device_hidden = timeline_.work.empty();
    Profile profile = profiles::Analyse(timeline_);
    profile.path = path_;
    profile.worker = node_.name;
    for (StepProfile& step : profile.steps) {
      step.duration_us = Microseconds(lengths.at({step.mode, step.step}));
      step.cut_short = false;  // A step is written only once it has ended.
      // Kernels are recorded in a few steps only, and the others would look idle.
      if (step.figures[Figure::kKernelCount] == 0) {
        const Figures all = std::exchange(step.figures, {});
        for (const Figure kept : {Figure::kTime, Figure::kLoader}) step.figures[kept] = all[kept];
      }
    }
    for (auto& [name, cost] : totals_) {
      cost.name = name;
      profile.costs[CostTable::kScopes].push_back(std::move(cost));
    }
    const double time = profile.time;
    DeliverWithDataTime(std::move(profile), batch);
    if (!loader_workers_ || node_.speaks_for == 0) return;
    const Series& series = series_.Intern({"dataloader/processes", node_.host}, [] {
      return std::vector<std::string>{"loader_processes"};
    });
    // With no workers, the trainer's own process loads.
    const auto each = static_cast<double>(std::max<int64_t>(*loader_workers_, 1));
    batch.AddScalar(&series, each * static_cast<double>(node_.speaks_for), kNoStep, time);
  }

 private:
  // What the format calls a process: a phase of training, or in Horovod a tensor.
  struct Phase {
    std::string name = "Unknown";
    std::vector<std::pair<uint32_t, Nanos>> open;  // The name and start of each "B".
  };

  Phase& PhaseOf(const TraceEvent& event) {
    if (phases_.size() > kMostPhases) throw ReadError("the timeline has over 65,535 phases");
    return phases_[std::string(event.process)];
  }

  void NameProcess(const TraceEvent& event) {
    const auto base = event.Arg("start_time_since_epoch_in_micros").Integer();
    if (base && *base >= 0 && *base < kLatestNanos / 1000) timeline_.unix_base = *base * 1000;
    if (const auto name = event.Arg("name")) PhaseOf(event).name = name.Decoded();
  }

  void AddInterval(const Phase& phase, std::string_view name, Period period,
                   const TraceEvent& event) {
    Cost& total = totals_[phase.name];
    total.count = AddKnown(total.count, 1);
    total.total_us = AddKnown(total.total_us, Microseconds(period.length()));
    if (const auto workers = event.Arg("num_workers").Integer()) {
      loader_workers_ = std::max(loader_workers_.value_or(0), *workers);
    }

    if (name.starts_with(kStepPrefix)) {
      const std::string mode = Lowercase(name.substr(name.find_last_of(":.") + 1));
      timeline_.AddStep({period, event.Arg("step_num").Integer().value_or(kNoStep),
                         EnumNamed<Mode>(ModeNames(), mode).value_or(Mode::kNone)});
    } else if (phase.name.starts_with(kDevicePrefix)) {
      timeline_.AddDevice(period, name, std::string_view(phase.name).substr(kDevicePrefix.size()),
                          profiles::KernelActivity(name));
    } else {
      std::string thread(OuterPhase(phase.name));
      for (const auto part : {event.thread, event.Arg("pid").text, event.Arg("tid").text}) {
        thread.append(" ").append(part);
      }
      timeline_.AddHost(period, name, thread, Activity::kOperation, RoleOf(phase.name, name));
    }
  }

  // Where no kernel is recorded, a wait says no more than a data_time that a trainer logs.
  void DeliverWithDataTime(Profile profile, Batch& batch) {
    const auto first = std::ssize(batch.samples);
    for (const StepProfile& step : profile.steps) {
      const Figures& figures = step.figures;
      if (!IsKnown(figures[Figure::kLoader]) || IsKnown(figures[Figure::kInputWait]) ||
          step.device != profile.steps.front().device) {
        continue;
      }
      batch.AddScalar(&series_.Intern({"dataloader/data_time", node_.name, "", "", step.mode}),
                      figures[Figure::kLoader] / 1e6, step.step, step.time);
    }
    profiles::Deliver(std::move(profile), series_, batch);
    std::stable_sort(
        batch.samples.begin() + first, batch.samples.end(),
        [](const Sample& a, const Sample& b) { return AddKnown(0, a.time) < AddKnown(0, b.time); });
  }

  // A step's event leaves out the loader and the optimizer, so each step is made to begin where the
  // one before it ends. Returns the lengths as written.
  std::map<std::pair<Mode, int64_t>, Nanos> StretchSteps() {
    std::vector<StepMark>& steps = timeline_.steps;
    std::ranges::stable_sort(steps, {}, &StepMark::start);
    std::map<std::pair<Mode, int64_t>, Nanos> lengths;
    for (size_t i = 0; i < steps.size(); ++i) {
      StepMark& step = steps[i];
      lengths[{step.mode, step.step}] = step.length();
      if (i > 0 && steps[i - 1].mode == step.mode && steps[i - 1].step < step.step &&
          steps[i - 1].step == step.step - 1) {
        step.start = std::min(step.start, steps[i - 1].end);
      }
    }
    return lengths;
  }

  std::string path_;
  Node node_;
  SeriesTable& series_;
  profiles::Timeline timeline_;
  std::map<std::string, Phase> phases_;
  std::map<std::string, Cost> totals_;  // By phase.
  std::optional<int64_t> loader_workers_;
};

}  // namespace

std::unique_ptr<profiles::TraceHandler> MakeTimelineHandler(std::string path, Node node,
                                                            SeriesTable& series) {
  return std::make_unique<TimelineHandler>(std::move(path), std::move(node), series);
}

}  // namespace trainrules::smprofiler
