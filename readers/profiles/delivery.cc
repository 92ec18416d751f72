#include "readers/profiles/delivery.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

namespace trainrules::profiles {
namespace {

// Indexed by Culprit::Kind.
constexpr auto kCulpritSeries = std::to_array<std::string_view>(
    {"profile/top/host_operations", "profile/top/input", "profile/top/kernels",
     "profile/top/collectives", "profile/top/short_kernels"});

// The seconds that each operation or kernel takes in a step, or in a capture that has no steps.
void DeliverCosts(const Profile& profile, CostTable table, const std::string& name,
                  SeriesTable& series, Batch& batch) {
  constexpr double kLeastShare = 0.005;  // Bounds the number of series.
  std::set<int64_t> steps;
  for (const StepProfile& step : profile.steps) {
    if (!step.cut_short) steps.insert(step.step);
  }
  std::map<std::string_view, double> times;
  double total = 0;
  for (const Cost& cost : profile.costs[table]) {
    const double us = IsKnown(cost.self_us) ? cost.self_us : cost.total_us;
    if (!IsFinite(us)) continue;
    times[cost.name] += us;
    total += us;
  }
  const auto add = [&](const std::string& series_name, std::string_view label, double us) {
    const SeriesKey key{series_name, profile.worker, "", std::string(label)};
    batch.AddScalar(&series.Intern(key, [] { return std::vector<std::string>{"profile"}; }),
                    us / 1e6 / static_cast<double>(std::max<size_t>(steps.size(), 1)), kNoStep,
                    profile.time);
  };
  if (total <= 0) return;
  add(name + "_total", "", total);
  for (const auto& [label, us] : times) {
    if (us >= kLeastShare * total) add(name, label, us);
  }
}

}  // namespace

void Deliver(Profile profile, SeriesTable& series, Batch& batch) {
  const auto add = [&](std::string_view name, const StepProfile& step, double value,
                       const std::string& label = "") {
    if (!IsKnown(value)) return;
    const SeriesKey key{std::string(name), profile.worker, step.device, label, step.mode};
    batch.AddScalar(&series.Intern(key, [] { return std::vector<std::string>{"profile"}; }),
                    FromData(value), step.step, step.time);
  };
  const auto seconds = [](double us) { return IsKnown(us) ? us / 1e6 : kUnknown; };
  for (const StepProfile& step : profile.steps) {
    if (step.cut_short) continue;
    for (const Culprit& culprit : step.culprits) {
      add(kCulpritSeries.at(static_cast<size_t>(culprit.kind)), step, culprit.share, culprit.name);
    }
    for (const FigureInfo& info : AllFigures()) {
      const double value = step.figures[info.figure];
      add(info.series, step, info.key.ends_with("_us") ? seconds(value) : value);
    }
  }
  add("profile/duration", {.time = profile.time}, seconds(profile.duration_us));
  DeliverCosts(profile, CostTable::kOps, "profile/operation_time", series, batch);
  DeliverCosts(profile, CostTable::kKernels, "profile/kernel_time", series, batch);

  if (!profile.steps.empty() && profile.steps.back().cut_short) {
    batch.problems.push_back(
        {Problem::Kind::kNote, profile.path, std::nullopt,
         fmt::format("the profiler stopped during step {}, so it is not counted",
                     profile.steps.back().step)});
  }
  batch.profiles.push_back(std::make_shared<const Profile>(std::move(profile)));
}

void KeepOnlyStepTimes(Profile& profile) {
  for (StepProfile& step : profile.steps) {
    step.figures = {};
    step.figures[Figure::kTime] = step.duration_us;
    step.culprits.clear();
  }
}

}  // namespace trainrules::profiles
