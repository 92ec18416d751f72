#include "readers/profiles/step_series.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace trainrules::profiles {
namespace {

// Indexed by Culprit::Kind.
constexpr auto kCulpritSeries = std::to_array<std::string_view>(
    {"profile/top/host_operations", "profile/top/input", "profile/top/kernels",
     "profile/top/collectives", "profile/top/short_kernels"});

}  // namespace

void StepSeries::AddFigures(const StepProfile& step) {
  if (step.cut_short) return;
  for (const Culprit& culprit : step.culprits) {
    Add(kCulpritSeries.at(static_cast<size_t>(culprit.kind)), step, culprit.share, culprit.name);
  }
  for (const FigureInfo& info : AllFigures()) {
    if (info.key.ends_with("_us")) {
      AddSeconds(info.series, step, step.figures[info.figure]);
    } else {
      Add(info.series, step, step.figures[info.figure]);
    }
  }
}

void StepSeries::AddCosts(const Profile& profile) {
  AddCosts(profile, CostTable::kOps, "profile/operation_time");
  AddCosts(profile, CostTable::kKernels, "profile/kernel_time");
}

void StepSeries::AddCosts(const Profile& profile, CostTable table, const std::string& name) {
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
    Add(series_name, {.time = profile.time},
        us / 1e6 / static_cast<double>(std::max<size_t>(steps.size(), 1)), std::string(label));
  };
  if (total <= 0) return;
  add(name + "_total", "", total);
  for (const auto& [label, us] : times) {
    if (us >= kLeastShare * total) add(name, label, us);
  }
}

void StepSeries::Add(std::string_view name, const StepProfile& step, double value,
                     const std::string& label) {
  if (!IsKnown(value)) return;
  const SeriesKey key{std::string(name), worker_, step.device, label, step.mode};
  batch_.AddScalar(&series_.Intern(key, [] { return std::vector<std::string>{"profile"}; }),
                   FromData(value), step.step, step.time);
}

void StepSeries::AddSeconds(std::string_view name, const StepProfile& step, double microseconds) {
  if (IsKnown(microseconds)) Add(name, step, microseconds / 1e6);
}

}  // namespace trainrules::profiles
