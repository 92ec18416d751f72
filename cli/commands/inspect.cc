#include <algorithm>
#include <map>

#include "cli/commands/target.h"
#include "cli/config/embedded.h"
#include "model/provenance.h"
#include "model/text.h"
#include "outputs/json.h"
#include "outputs/report_text.h"

namespace trainrules {
namespace {

void Summarise(const RunPlan& run, Pipeline& pipeline, Inventory& inventory) {
  SeriesTable table = pipeline.NewSeriesTable([](Series&) {});
  std::vector<SeriesSummary> by_index;
  std::map<std::pair<std::string, std::string>, uint64_t> executed;  // By device and type.
  pipeline.Read(run, table, [&](std::span<const Sample> samples) {
    for (const Sample& sample : samples) {
      if (sample.series->index >= by_index.size()) by_index.resize(sample.series->index + 1);
      SeriesSummary& summary = by_index[sample.series->index];
      if (summary.points == 0) summary = {run.name, *sample.series, 0, 0, sample.step};
      ++summary.points;
      summary.restarts += sample.step < summary.last_step ? 1 : 0;
      summary.last_step = sample.step;
      if (sample.tensor == nullptr) continue;
      summary.dtype = sample.tensor->dtype;
      summary.shape = sample.tensor->shape;
      if (const auto& made = sample.tensor->provenance; made && made->is_counted) {
        ++executed[{made->device, made->op_type}];
      }
    }
  });
  for (const auto& [key, count] : executed) {
    inventory.executed_ops.push_back({run.name, key.first, key.second, count});
  }
  std::erase_if(by_index, [](const SeriesSummary& summary) { return summary.points == 0; });
  std::ranges::sort(by_index, [](const SeriesSummary& a, const SeriesSummary& b) {
    if (a.series.name != b.series.name) return NaturalLess(a.series.name, b.series.name);
    if (a.series.worker != b.series.worker) return NaturalLess(a.series.worker, b.series.worker);
    return a.series < b.series;
  });

  RunOutcome& outcome = inventory.runs.emplace_back(RunOutcome{run.name, by_index.size()});
  for (SeriesSummary& summary : by_index) {
    outcome.samples += summary.points;
    outcome.last_step = std::max(outcome.last_step, summary.last_step);
    inventory.series.push_back(std::move(summary));
  }
}

ExitCode Inspect(const Invocation& invocation) {
  Target target(invocation, invocation.operands);
  Pipeline& pipeline = target.pipeline();
  Inventory inventory{.sources = pipeline.found().sources, .skipped = pipeline.found().skipped};
  target.ShowProgress();
  for (const RunPlan& run : pipeline.found().runs) Summarise(run, pipeline, inventory);
  target.HideProgress();
  inventory.problems = pipeline.AllProblems();

  Console& console = invocation.console;
  console.out << (invocation.Value("format") == "json"
                      ? InventoryAsJson(inventory, Version())
                      : InventoryAsText(inventory, console.out_terminal));
  const ExitCode code = target.ReportFailures(/*with_problems=*/false);
  return inventory.series.empty() ? kExitNotJudged : code;
}

}  // namespace

Command InspectCommand() {
  return {"inspect",
          "TARGET...",
          0,
          SIZE_MAX,
          "Show the runs and series in the data, and what was skipped",
          "Series are shown as rules see them, with their collections, modes and workers.",
          WithTargetOptions({TextOrJsonOption()}),
          Inspect};
}

}  // namespace trainrules
