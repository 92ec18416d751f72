#include "readers/tfprof/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <queue>
#include <tuple>

#include "model/format.h"
#include "readers/profiles/delivery.h"
#include "readers/profiles/timeline.h"
#include "readers/tfprof/views.h"

namespace trainrules::tfprof {
namespace {

bool WaitsForInput(std::string_view type) {
  return type.starts_with("IteratorGetNext") || type.starts_with("QueueDequeue") ||
         type.starts_with("MultiDeviceIteratorGetNext");
}

void AddStep(int64_t step, const Capture& capture, profiles::Timeline& timeline) {
  std::vector<std::tuple<Nanos, Nanos, std::string_view>> runs;
  for (const auto& [name, execution] : capture.steps.at(step)) {
    const std::string& type = capture.nodes.at(name).type;
    for (const Period& run : execution.on_host) runs.emplace_back(run.start, run.end, type);
    for (const auto& [gpu, run] : execution.on_gpu) {
      const bool copies = type.starts_with("MEMCPY");
      timeline.AddDevice(run, type, gpu,
                         copies ? profiles::CopyActivity(type) : profiles::KernelActivity(type));
    }
  }
  if (runs.empty()) return;
  std::ranges::sort(runs);
  // Threads are not recorded. Runs that overlap did not nest, so each gets a lane that is free.
  using Lane = std::pair<Nanos, size_t>;
  std::priority_queue<Lane, std::vector<Lane>, std::greater<>> lanes;
  Period whole{std::get<0>(runs.front()), 0};
  for (const auto& [start, end, type] : runs) {
    size_t lane = lanes.size();
    if (!lanes.empty() && lanes.top().first <= start) {
      lane = lanes.top().second;
      lanes.pop();
    }
    lanes.emplace(end, lane);
    whole.end = std::max(whole.end, end);
    timeline.AddHost({start, end}, type, std::to_string(lane), Activity::kOperation,
                     WaitsForInput(type) ? InputRole::kWaits : InputRole::kNone);
  }
  timeline.AddStep({whole, step});
}

// The facts that the advisers' rules judge, as of the capture's last step.
class Facts {
 public:
  Facts(const Capture& capture, const Profile& profile, SeriesTable& series)
      : capture_(capture), profile_(profile), series_(series) {}

  std::vector<Sample> Gather(const Cost& all) {
    AddChoicesOfOperation();
    if (capture_.steps.empty()) return std::move(samples_);
    AddUtilization();
    AddLargest("tfprof/expensive_type", CostTable::kOpTypes, &Cost::total_us, all);
    AddLargest("tfprof/expensive_scope", CostTable::kScopes, &Cost::total_us, all);
    AddLargest("tfprof/expensive_code", CostTable::kCode, &Cost::self_us, all);
    return std::move(samples_);
  }

 private:
  void Add(std::string name, double value, const std::string& device = "",
           const std::string& label = "") {
    const Series& series = series_.Intern({std::move(name), profile_.worker, device, label},
                                          [] { return std::vector<std::string>{"tfprof"}; });
    const int64_t step = capture_.steps.empty() ? kNoStep : capture_.steps.rbegin()->first;
    samples_.push_back({&series, step, profile_.time, FromData(value)});
  }

  void AddChoicesOfOperation() {
    double batch_norms = 0;
    double channels_last = 0;
    bool fuses = false;
    bool knows_formats = false;
    for (const auto& [name, node] : capture_.nodes) {
      batch_norms += name.find("BatchNorm") != std::string::npos ? 1 : 0;
      fuses = fuses || node.type.find("FusedBatchNorm") != std::string::npos;
      knows_formats = knows_formats || !node.data_format.empty();
      channels_last += node.data_format == "NHWC" && GpuNumber(node.device) ? 1 : 0;
    }
    Add("tfprof/unfused_batch_norm_ops", fuses ? 0 : batch_norms);
    if (knows_formats) Add("tfprof/nhwc_ops_on_gpu", channels_last);
  }

  // A sum and no union, as in tfprof, so streams that overlap can take it past 1.
  void AddUtilization() {
    struct Gpu {
      Period span{kLatestNanos, 0};
      double busy = 0;
    };
    std::map<std::string, Gpu> gpus;
    for (const auto& [name, execution] : capture_.steps.rbegin()->second) {
      for (const auto& [number, run] : execution.on_gpu) {
        Gpu& gpu = gpus[number];
        gpu.span = {std::min(gpu.span.start, run.start), std::max(gpu.span.end, run.end)};
        gpu.busy += static_cast<double>(run.length());
      }
    }
    for (const auto& [number, gpu] : gpus) {
      Add("tfprof/accelerator_share", gpu.busy / static_cast<double>(gpu.span.length()), number);
    }
  }

  void AddLargest(const std::string& name, CostTable table, double Cost::*time, const Cost& all) {
    constexpr size_t kMost = 3;
    std::vector<const Cost*> rows;
    for (const Cost& cost : profile_.costs[table]) {
      const bool is_inner = table == CostTable::kScopes && cost.name.find('/') != std::string::npos;
      if (cost.*time > 0 && !is_inner) rows.push_back(&cost);
    }
    std::ranges::stable_sort(rows, std::greater<>(), [&](const Cost* cost) { return cost->*time; });
    rows.resize(std::min(rows.size(), kMost));
    for (const Cost* cost : rows) Add(name, cost->*time / all.total_us, "", cost->name);
  }

  const Capture& capture_;
  const Profile& profile_;
  SeriesTable& series_;
  std::vector<Sample> samples_;
};

}  // namespace

void Report(const Capture& capture, const std::string& path, const std::string& worker,
            SeriesTable& series, Batch& batch) {
  profiles::Timeline timeline;
  timeline.unix_base = 0;
  for (const auto& [step, executions] : capture.steps) AddStep(step, capture, timeline);
  const auto is_on_gpu = [](const auto& entry) {
    return GpuNumber(entry.second.device).has_value();
  };
  timeline.device_hidden = timeline.work.empty() && std::ranges::any_of(capture.nodes, is_on_gpu);

  Profile profile = profiles::Analyse(timeline);
  profile.path = path;
  profile.worker = worker;
  if (worker.empty()) profile.worker = capture.job.empty() ? "localhost" : capture.job;
  // Only whole calls of Session.run are saved, and a short one just fetched less.
  for (StepProfile& step : profile.steps) step.cut_short = false;

  const Cost all = FillViews(capture, profile.costs);
  if (all.parameters > 0 || all.float_ops > 0) {
    const auto whole = [](double count) {
      return static_cast<uint64_t>(std::clamp(count, 0.0, 1e19));
    };
    const auto steps = static_cast<double>(std::max<size_t>(capture.steps.size(), 1));
    profile.remarks.push_back(
        fmt::format("The graph has {}, and {} in a step.",
                    FormatCount(whole(all.parameters), "trainable parameter"),
                    FormatCount(whole(all.float_ops / steps), "float operation")));
  }
  const std::vector<Sample> facts = Facts(capture, profile, series).Gather(all);
  profiles::Deliver(std::move(profile), series, batch);
  batch.samples.insert(batch.samples.end(), facts.begin(), facts.end());
}

}  // namespace trainrules::tfprof
