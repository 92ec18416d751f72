#include "outputs/profile_json.h"

#include <algorithm>
#include <array>

#include "outputs/json.h"
#include "outputs/usage.h"

namespace trainrules {
namespace {

constexpr auto kOneLine = JsonWriter::Layout::kOneLine;

// Indexed by CostTable.
constexpr std::array<std::string_view, kCostTableCount> kTableKeys = {
    "ops", "kernels", "op_types", "scopes", "code", "python"};

template <typename Row>
std::span<const Row> First(const std::vector<Row>& rows, size_t count) {
  return std::span(rows).first(std::min(count, rows.size()));
}

void WriteFigures(const Figures& figures, JsonWriter& json) {
  for (const FigureInfo& info : AllFigures()) json.Key(info.key).Number(figures[info.figure]);
}

// One list for a part of all the profiles, each row with its run and worker.
template <typename Row, typename WriteRow>
void WriteRows(const ProfileReport& report, std::vector<Row> Profile::*part, JsonWriter& json,
               const WriteRow& write) {
  json.Array(report.profiles, [&](const RunProfile& one) {
    for (const Row& row : (*one.profile).*part) {
      json.Object(
          [&] {
            json.Key("run").String(one.run);
            json.Key("worker").StringOrNull(one.profile->worker);
            write(row);
          },
          kOneLine);
    }
  });
}

void WriteDevice(const DeviceProfile& device, JsonWriter& json) {
  json.Key("device").StringOrNull(device.device);
  json.Key("model").StringOrNull(device.model);
  json.Key("span_us").Number(device.figures[Figure::kTime]);
  for (const FigureInfo& info : AllFigures()) {
    const Figure figure = info.figure;
    if (figure == Figure::kTime || figure == Figure::kLoader || figure == Figure::kInputWait)
      continue;
    json.Key(info.key).Number(device.figures[figure]);
  }
  json.Key("copy_count").Count(device.copy_count);
  json.Key("fill_count").Count(device.fill_count);
}

void WriteStep(const StepProfile& step, JsonWriter& json) {
  json.Key("device").StringOrNull(step.device);
  json.Key("step").Step(step.step);
  json.Key("mode").StringOrNull(NameOf(step.mode));
  json.Key("time").Number(step.time);
  json.Key("counted").Boolean(!step.cut_short);
  json.Key("duration_us").Number(step.duration_us);
  WriteFigures(step.figures, json);
}

void WriteCost(const Cost& cost, uint64_t steps, JsonWriter& json) {
  json.Key("name").String(cost.name);
  json.Key("count").Number(cost.count);
  json.Key("total_us").Number(cost.total_us);
  json.Key("self_us").Number(cost.self_us);
  json.Key("bytes").Number(cost.bytes);
  json.Key("parameters").Number(cost.parameters);
  json.Key("float_ops").Number(cost.float_ops);
  if (steps == 0) return;
  const auto mean = [&](double total) {
    return IsKnown(total) ? total / static_cast<double>(steps) : kUnknown;
  };
  json.Key("per_step").Object([&] {
    json.Key("total_us").Number(mean(cost.total_us));
    json.Key("bytes").Number(mean(cost.bytes));
    json.Key("float_ops").Number(mean(cost.float_ops));
  });
}

void WriteOverview(const ProfileReport& report, JsonWriter& json) {
  WriteSources(report.sources, json);
  json.Key("step_count").Count(report.step_count);
  json.Key("mean_step").Object([&] { WriteFigures(report.mean_step, json); });
  WriteProblems(report.problems, json);
}

void WriteDiff(const ProfileReport& report, const ProfileReport& other, size_t top,
               JsonWriter& json) {
  WriteOverview(other, json);
  json.Key("per_step").Boolean(ComparesByStep(report, other));
  for (size_t i = 0; i < kCostTableCount; ++i) {
    const std::vector<CostChange> changes = CompareCosts(report, other, static_cast<CostTable>(i));
    json.Key(kTableKeys.at(i)).Array(First(changes, top), [&](const CostChange& change) {
      json.Object(
          [&] {
            json.Key("name").String(change.name);
            json.Key("time_us").Number(change.us);
            json.Key("other_us").Number(change.other_us);
            json.Key("change_us").Number(change.us - change.other_us);
          },
          kOneLine);
    });
  }
}

}  // namespace

std::string ProfileAsJson(const ProfileReport& report, const ProfileReport* other, size_t top,
                          std::string_view version) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.Object([&] {
    json.Key("version").String(version);
    WriteOverview(report, json);
    WriteRows(report, &Profile::devices, json.Key("devices"),
              [&](const DeviceProfile& device) { WriteDevice(device, json); });
    WriteRows(report, &Profile::steps, json.Key("steps"),
              [&](const StepProfile& step) { WriteStep(step, json); });
    WriteRows(report, &Profile::memory, json.Key("memory"), [&](const MemoryPeak& peak) {
      json.Key("device").StringOrNull(peak.device);
      json.Key("peak_bytes").Number(peak.bytes);
    });
    for (size_t i = 0; i < kCostTableCount; ++i) {
      json.Key(kTableKeys.at(i))
          .Array(First(report.costs[static_cast<CostTable>(i)], top), [&](const Cost& cost) {
            json.Object([&] { WriteCost(cost, report.step_count, json); }, kOneLine);
          });
    }
    WriteUsage(report.usage, json.Key("system"));
    WriteRows(report, &Profile::remarks, json.Key("remarks"),
              [&](const std::string& remark) { json.Key("text").String(remark); });
    if (other != nullptr) json.Key("diff").Object([&] { WriteDiff(report, *other, top, json); });
  });
  return json.Take();
}

}  // namespace trainrules
