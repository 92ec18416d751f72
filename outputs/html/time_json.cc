#include <algorithm>
#include <array>
#include <set>

#include "model/text.h"
#include "outputs/html/page_json.h"
#include "outputs/usage.h"

namespace trainrules {
namespace {

constexpr size_t kMostLanes = 64;
constexpr size_t kMostCosts = 25;
constexpr size_t kMostStepsOfALane = 200;
constexpr size_t kMostRemarks = 20;
constexpr size_t kRowBytes = 300;

// Indexed by CostTable.
constexpr std::array<std::string_view, kCostTableCount> kTableKeys = {
    "ops", "kernels", "op_types", "scopes", "code", "python"};

// One device of one worker, over all its captures.
struct Lane {
  std::string worker;
  std::string device;
  std::string model;
  Figures whole;
  std::vector<const StepProfile*> steps;
};

void Accumulate(const Figures& part, Figures& total) {
  for (const FigureInfo& info : AllFigures()) {
    const double value = part[info.figure];
    double& sum = total[info.figure];
    if (!IsKnown(value)) continue;
    const bool adds_up = info.figure != Figure::kPeakMemory && info.figure != Figure::kKernelMedian;
    sum = adds_up || !IsKnown(sum) ? AddKnown(sum, value) : std::max(sum, value);
  }
}

std::vector<Lane> LanesOf(const ProfileReport& report) {
  std::vector<Lane> lanes;
  std::map<std::pair<std::string, std::string>, size_t> places;
  const auto lane_of = [&](const std::string& worker, const std::string& device) -> Lane& {
    const auto [entry, is_new] = places.try_emplace({worker, device}, lanes.size());
    if (is_new) lanes.push_back({worker, device});
    return lanes[entry->second];
  };
  for (const RunProfile& one : report.profiles) {
    for (const DeviceProfile& device : one.profile->devices) {
      Lane& lane = lane_of(one.profile->worker, device.device);
      lane.model = device.model;
      Accumulate(device.figures, lane.whole);
    }
    for (const StepProfile& step : one.profile->steps) {
      if (!step.cut_short) lane_of(one.profile->worker, step.device).steps.push_back(&step);
    }
  }
  return lanes;
}

void WriteFigures(const Figures& figures, JsonWriter& json) {
  for (const FigureInfo& info : AllFigures()) {
    if (IsKnown(figures[info.figure])) WriteRounded(figures[info.figure], json.Key(info.key));
  }
}

// The slowest of each few neighbours, so that no stall is thinned away.
std::vector<const StepProfile*> SlowestSteps(std::span<const StepProfile* const> steps,
                                             size_t most) {
  const size_t each = (steps.size() + most - 1) / most;
  std::vector<const StepProfile*> kept;
  for (size_t i = 0; i < steps.size(); i += each) {
    kept.push_back(std::ranges::max(
        steps.subspan(i, std::min(each, steps.size() - i)), {},
        [](const StepProfile* step) { return AddKnown(0, step->figures[Figure::kTime]); }));
  }
  return kept;
}

void WriteLane(const Lane& lane, size_t most_steps, JsonWriter& json) {
  json.Key("worker").StringOrNull(lane.worker);
  json.Key("device").StringOrNull(lane.device);
  json.Key("model").StringOrNull(lane.model);
  json.Key("whole").Object([&] { WriteFigures(lane.whole, json); });
  Figures total;
  for (const StepProfile* step : lane.steps) Accumulate(step->figures, total);
  json.Key("all_steps").Object([&] { WriteFigures(total, json); });
  json.Key("steps_count").Count(lane.steps.size());
  json.Key("steps").Array(SlowestSteps(lane.steps, most_steps), [&](const StepProfile* step) {
    json.Object([&] {
      json.Key("step").Step(step->step);
      WriteFigures(step->figures, json);
    });
  });
}

void WriteName(const std::string& name, CostTable table, JsonWriter& json) {
  json.Key("name").String(table == CostTable::kKernels ? ShortKernelName(name) : name);
}

// Outside a hierarchy, wrappers would fill a table that is ordered by total time.
void WriteCosts(std::vector<Cost> costs, CostTable table, size_t most, JsonWriter& json) {
  if (table != CostTable::kScopes && table != CostTable::kCode) {
    std::ranges::stable_sort(costs, std::greater<>(),
                             [](const Cost& cost) { return AddKnown(0, cost.self_us); });
  }
  WriteFirst("costs", costs, most, json, [&](const Cost& cost) {
    WriteName(cost.name, table, json);
    json.Key("count").Number(cost.count);
    WriteRounded(cost.total_us, json.Key("total_us"));
    WriteRounded(cost.self_us, json.Key("self_us"));
  });
}

void WriteProfile(const ProfileReport& report, const ProfileReport* other, size_t rows,
                  JsonWriter& json) {
  json.Key("step_count").Count(report.step_count);
  json.Key("mean_step").Object([&] { WriteFigures(report.mean_step, json); });
  if (other != nullptr) {
    json.Key("other_mean_step").Object([&] { WriteFigures(other->mean_step, json); });
    json.Key("compares_by_step").Boolean(ComparesByStep(report, *other));
  }
  const std::vector<Lane> lanes = LanesOf(report);
  const size_t most_steps = std::clamp<size_t>(
      rows / std::clamp<size_t>(lanes.size(), 1, kMostLanes), 4, kMostStepsOfALane);
  WriteFirst("lanes", lanes, kMostLanes, json,
             [&](const Lane& lane) { WriteLane(lane, most_steps, json); });

  const size_t most_costs = std::clamp<size_t>(rows / kCostTableCount, 5, kMostCosts);
  json.Key("tables").Object([&] {
    for (size_t i = 0; i < kCostTableCount; ++i) {
      const auto table = static_cast<CostTable>(i);
      json.Key(kTableKeys.at(i)).Object([&] {
        WriteCosts(report.costs[table], table, most_costs, json);
        if (other == nullptr) return;
        WriteFirst("changes", CompareCosts(report, *other, table), most_costs, json,
                   [&](const CostChange& change) {
                     WriteName(change.name, table, json);
                     WriteRounded(change.us, json.Key("time_us"));
                     WriteRounded(change.other_us, json.Key("other_us"));
                   });
      });
    }
  });

  std::set<std::string> remarks;
  for (const RunProfile& one : report.profiles) {
    for (const std::string& remark : one.profile->remarks) {
      if (remarks.size() < kMostRemarks) remarks.insert(remark);
    }
  }
  json.Key("remarks").Strings(remarks);
}

}  // namespace

void WriteTimeKeys(const RunCharts& charts, const ProfileReport* other, size_t bytes,
                   JsonWriter& json) {
  const size_t rows = bytes / kRowBytes / 2;
  if (!charts.profiles().empty()) {
    json.Key("profile").Object(
        [&] { WriteProfile(SumUpProfiles(charts.profiles()), other, rows, json); });
  }
  std::vector<Usage> usage = charts.usage().Rows();
  if (!std::ranges::all_of(usage, &Usage::is_detail)) {
    std::erase_if(usage, [](const Usage& row) { return row.is_detail; });
  }
  json.Key("usage_count").Count(usage.size());
  WriteUsage(std::span(usage).first(std::min(usage.size(), rows)), json.Key("usage"));
}

}  // namespace trainrules
