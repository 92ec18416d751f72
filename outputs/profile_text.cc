#include "outputs/profile_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "model/format.h"
#include "model/text.h"
#include "outputs/quantity.h"
#include "outputs/usage.h"

namespace trainrules {
namespace {

using Rows = std::vector<std::vector<std::string>>;

// Indexed by CostTable.
constexpr std::array<std::string_view, kCostTableCount> kTitles = {
    "Operations on the host", "Kernels and copies", "Types of operation", "Scopes", "Code",
    "Python functions"};
constexpr std::array kUsualTables = {CostTable::kKernels, CostTable::kOps, CostTable::kPython};

// The first row is the heading.
std::string Section(std::string_view title, Rows rows, size_t top, const Terminal& terminal) {
  const size_t count = rows.size() - 1;
  if (count == 0) return "";
  rows.resize(std::min(count, top) + 1);
  const std::string part = count > top ? fmt::format(" ({} of {})", top, count) : "";
  return "\n" + terminal.Paint(Ink::kBold, title) + part + "\n" + Table(rows, terminal);
}

std::string NameCell(std::string_view name, CostTable table) {
  constexpr size_t kLongest = 90;
  std::string text = table == CostTable::kKernels ? ShortKernelName(name) : std::string(name);
  if (text.size() <= kLongest) return text;
  // Paths and scopes differ at their ends.
  size_t cut = text.size() - kLongest;
  while (cut < text.size() && (static_cast<uint8_t>(text[cut]) & 0xC0) == 0x80) ++cut;
  return "…" + text.substr(cut);
}

std::string RunCell(const RunProfile& one) { return one.run == "." ? "" : one.run; }

// The parts of a step, which add up to it.
std::vector<std::pair<std::string, double>> PartsOf(const Figures& step) {
  const bool host_only = !IsKnown(step[Figure::kBusy]) && IsKnown(step[Figure::kInputWait]);
  return {
      {"computing on the device", step[Figure::kCompute]},
      {"communicating, with no computing", step[Figure::kExposedCommunication]},
      {"copying, with no kernel", step[Figure::kCopy]},
      {"waiting for the data loader", step[Figure::kInputWait]},
      {"idle, waiting for the host", OtherIdleTime(step)},
      {"all other work", host_only ? step[Figure::kTime] - step[Figure::kInputWait] : kUnknown}};
}

std::string Heading(const ProfileReport& report) {
  std::set<std::pair<std::string, std::string>> workers;
  for (const RunProfile& one : report.profiles) workers.emplace(one.run, one.profile->worker);
  return fmt::format("{} of {}, with {}", FormatCount(report.profiles.size(), "profile"),
                     FormatCount(workers.size(), "worker"),
                     report.step_count == 0 ? "no steps" : FormatCount(report.step_count, "step"));
}

std::string MeanStep(const ProfileReport& report, const Terminal& terminal) {
  constexpr double kBarWidth = 30;
  const double whole = report.mean_step[Figure::kTime];
  if (!(whole > 0)) return "";
  const std::string title = "The mean step takes " + TimeCell(whole);
  Rows rows = {{"spent", "time", "share", ""}};
  for (const auto& [name, time] : PartsOf(report.mean_step)) {
    if (!IsKnown(time)) continue;
    std::string bar;
    for (auto i = std::lround(kBarWidth * std::min(time / whole, 1.0)); i > 0; --i) bar += "█";
    rows.push_back({name, TimeCell(time), ShareCell(time, whole), bar});
  }
  if (rows.size() == 1) return "\n" + terminal.Paint(Ink::kBold, title) + "\n";
  return Section(title, std::move(rows), SIZE_MAX, terminal);
}

Rows StepRows(const ProfileReport& report) {
  Rows rows = {{"run", "worker", "device", "mode", "step", "time", "compute", "exposed comm.",
                "copies", "input wait", "idle", "kernels", "median", "peak memory", ""}};
  for (const RunProfile& one : report.profiles) {
    for (const StepProfile& step : one.profile->steps) {
      const Figures& figures = step.figures;
      const auto share = [&](double time) { return ShareCell(time, figures[Figure::kTime]); };
      rows.push_back(
          {RunCell(one), one.profile->worker, step.device, std::string(NameOf(step.mode)),
           step.step == kNoStep ? "" : std::to_string(step.step), TimeCell(figures[Figure::kTime]),
           share(figures[Figure::kCompute]), share(figures[Figure::kExposedCommunication]),
           share(figures[Figure::kCopy]), share(figures[Figure::kInputWait]),
           share(OtherIdleTime(figures)), AmountCell(figures[Figure::kKernelCount]),
           TimeCell(figures[Figure::kKernelMedian]), BytesCell(figures[Figure::kPeakMemory]),
           step.cut_short ? "not counted" : ""});
    }
  }
  return rows;
}

Rows DeviceRows(const ProfileReport& report) {
  Rows rows = {{"run", "worker", "device", "span", "busy", "compute", "exposed comm.", "copies",
                "kernels", "median", "peak memory", "model"}};
  for (const RunProfile& one : report.profiles) {
    for (const DeviceProfile& device : one.profile->devices) {
      const Figures& figures = device.figures;
      const auto share = [&](Figure part) {
        return ShareCell(figures[part], figures[Figure::kTime]);
      };
      rows.push_back({RunCell(one), one.profile->worker, device.device,
                      TimeCell(figures[Figure::kTime]), share(Figure::kBusy),
                      share(Figure::kCompute), share(Figure::kExposedCommunication),
                      share(Figure::kCopy), AmountCell(figures[Figure::kKernelCount]),
                      TimeCell(figures[Figure::kKernelMedian]),
                      BytesCell(figures[Figure::kPeakMemory]), device.model});
    }
  }
  return rows;
}

// Outside a hierarchy, wrappers would fill a table that is ordered by total time.
std::string Costs(const ProfileReport& report, CostTable table, size_t top,
                  const Terminal& terminal) {
  std::vector<Cost> costs = report.costs[table];
  if (table != CostTable::kScopes && table != CostTable::kCode) {
    std::ranges::stable_sort(costs, std::greater<>(),
                             [](const Cost& cost) { return AddKnown(0, cost.self_us); });
  }
  Rows rows = {{"self", "total", "calls", "allocated", "parameters", "float ops", "name"}};
  for (const Cost& cost : costs) {
    rows.push_back({TimeCell(cost.self_us), TimeCell(cost.total_us), AmountCell(cost.count),
                    BytesCell(cost.bytes), AmountCell(cost.parameters), AmountCell(cost.float_ops),
                    NameCell(cost.name, table)});
  }
  return Section(kTitles.at(static_cast<size_t>(table)), std::move(rows), top, terminal);
}

std::string Remarks(const ProfileReport& report, const Terminal& terminal) {
  std::string text;
  for (const RunProfile& one : report.profiles) {
    for (const std::string& remark : one.profile->remarks) {
      text += "  " + terminal.Wrap(one.profile->worker + ": " + remark, 2) + "\n";
    }
  }
  return text.empty() ? "" : "\n" + terminal.Paint(Ink::kBold, "Remarks") + "\n" + text;
}

std::vector<std::string> ChangeRow(std::string name, double time, double other) {
  if (!IsKnown(time) || !IsKnown(other)) return {TimeCell(time), TimeCell(other), "", "", name};
  const std::string sign = time > other ? "+" : "";
  return {TimeCell(time), TimeCell(other), sign + TimeCell(time - other),
          other > 0 ? sign + ShareCell(time - other, other) : "", std::move(name)};
}

}  // namespace

std::string ProfileAsText(const ProfileReport& report, const ProfileLayout& layout,
                          const Terminal& terminal) {
  std::string text =
      report.profiles.empty() ? "No profile, but logs of the machine\n" : Heading(report) + "\n";
  if (layout.view) return text + Costs(report, *layout.view, layout.top, terminal);
  text += MeanStep(report, terminal);
  text += Section("Steps", StepRows(report), layout.top, terminal);
  text += Section("Devices", DeviceRows(report), layout.top, terminal);
  for (const CostTable table : kUsualTables) text += Costs(report, table, layout.top, terminal);
  text += UsageAsText(report.usage, /*in_detail=*/layout.top == SIZE_MAX, terminal);
  return text + Remarks(report, terminal);
}

std::string ProfileDiffAsText(const ProfileReport& report, const ProfileReport& other,
                              const ProfileLayout& layout, const Terminal& terminal) {
  const std::vector<std::string> heading = {"this", "other", "change", "", "name"};
  std::string text = "This:  " + Heading(report) + "\nOther: " + Heading(other) + "\n";
  const bool by_step = ComparesByStep(report, other);
  if (by_step) {
    Rows rows = {heading, ChangeRow("the whole step", report.mean_step[Figure::kTime],
                                    other.mean_step[Figure::kTime])};
    const auto parts = PartsOf(report.mean_step);
    const auto other_parts = PartsOf(other.mean_step);
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!IsKnown(parts[i].second) && !IsKnown(other_parts[i].second)) continue;
      rows.push_back(ChangeRow(parts[i].first, parts[i].second, other_parts[i].second));
    }
    text += Section("The mean step", std::move(rows), SIZE_MAX, terminal);
  }
  for (const CostTable table :
       layout.view ? std::span(&*layout.view, 1) : std::span<const CostTable>(kUsualTables)) {
    Rows rows = {heading};
    for (const CostChange& change : CompareCosts(report, other, table)) {
      rows.push_back(ChangeRow(NameCell(change.name, table), change.us, change.other_us));
    }
    text += Section(fmt::format("{}: self time {}", kTitles.at(static_cast<size_t>(table)),
                                by_step ? "in each step" : "in all"),
                    std::move(rows), layout.top, terminal);
  }
  return text;
}

}  // namespace trainrules
