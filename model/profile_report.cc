#include "model/profile_report.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/text.h"

namespace trainrules {
namespace {

double OrZero(double value) { return IsKnown(value) ? value : 0; }

std::vector<Cost> MergeCosts(const std::vector<RunProfile>& profiles, CostTable table) {
  std::map<std::string_view, Cost> by_name;
  for (const RunProfile& one : profiles) {
    for (const Cost& cost : one.profile->costs[table]) {
      const auto [entry, is_new] = by_name.try_emplace(cost.name, cost);
      if (is_new) continue;
      for (const auto part :
           {&Cost::count, &Cost::total_us, &Cost::self_us, &Cost::bytes, &Cost::float_ops}) {
        entry->second.*part = AddKnown(entry->second.*part, cost.*part);
      }
      // Every capture and replica holds the same parameters.
      if (!IsKnown(entry->second.parameters)) entry->second.parameters = cost.parameters;
    }
  }
  std::vector<Cost> merged;
  merged.reserve(by_name.size());
  for (auto& [name, cost] : by_name) merged.push_back(std::move(cost));
  std::ranges::stable_sort(merged, std::greater<>(),
                           [](const Cost& cost) { return OrZero(cost.total_us); });
  return merged;
}

void AverageSteps(ProfileReport& report) {
  Figures counts;
  for (const RunProfile& one : report.profiles) {
    const StepProfile* last = nullptr;
    for (const StepProfile& step : one.profile->steps) {
      if (step.cut_short) continue;
      const bool same_step =
          last != nullptr && last->step == step.step && last->device != step.device;
      report.step_count += same_step ? 0 : 1;
      last = &step;
      for (const FigureInfo& info : AllFigures()) {
        const Figure figure = info.figure;
        if (!IsKnown(step.figures[figure])) continue;
        report.mean_step[figure] = AddKnown(report.mean_step[figure], step.figures[figure]);
        counts[figure] = AddKnown(counts[figure], 1);
      }
    }
  }
  for (const FigureInfo& info : AllFigures()) {
    if (IsKnown(counts[info.figure])) report.mean_step[info.figure] /= counts[info.figure];
  }
}

}  // namespace

ProfileReport SumUpProfiles(std::vector<RunProfile> profiles) {
  std::ranges::stable_sort(profiles, [](const RunProfile& a, const RunProfile& b) {
    if (a.run != b.run) return NaturalLess(a.run, b.run);
    if (a.profile->worker != b.profile->worker) {
      return NaturalLess(a.profile->worker, b.profile->worker);
    }
    return NaturalLess(a.profile->path, b.profile->path);
  });
  ProfileReport report{.profiles = std::move(profiles)};
  for (size_t i = 0; i < kCostTableCount; ++i) {
    const auto table = static_cast<CostTable>(i);
    report.costs[table] = MergeCosts(report.profiles, table);
  }
  AverageSteps(report);
  return report;
}

double OtherIdleTime(const Figures& figures) {
  if (!IsKnown(figures[Figure::kTime]) || !IsKnown(figures[Figure::kBusy])) return kUnknown;
  return std::max(
      0.0, figures[Figure::kTime] - figures[Figure::kBusy] - OrZero(figures[Figure::kInputWait]));
}

bool ComparesByStep(const ProfileReport& report, const ProfileReport& other) {
  return report.step_count > 0 && other.step_count > 0;
}

std::vector<CostChange> CompareCosts(const ProfileReport& report, const ProfileReport& other,
                                     CostTable table) {
  std::map<std::string_view, CostChange> by_name;
  const auto add = [&](const ProfileReport& side, double CostChange::*time) {
    const double steps = ComparesByStep(report, other) ? static_cast<double>(side.step_count) : 1;
    for (const Cost& cost : side.costs[table]) {
      CostChange& change = by_name.try_emplace(cost.name, CostChange{cost.name}).first->second;
      change.*time = OrZero(IsKnown(cost.self_us) ? cost.self_us : cost.total_us) / steps;
    }
  };
  add(report, &CostChange::us);
  add(other, &CostChange::other_us);
  std::vector<CostChange> changes;
  changes.reserve(by_name.size());
  for (auto& [name, change] : by_name) changes.push_back(std::move(change));
  std::ranges::stable_sort(changes, std::greater<>(), [](const CostChange& change) {
    return std::abs(change.us - change.other_us);
  });
  return changes;
}

}  // namespace trainrules
