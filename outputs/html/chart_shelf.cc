#include "outputs/html/chart_shelf.h"

#include <algorithm>

#include "model/text.h"

namespace trainrules {

void ChartShelf::Keep(std::shared_ptr<const RunCharts> charts, double rank) {
  Entry& entry = entries_[charts->run()];
  entry = {std::move(charts), rank};
  if (entries_.size() <= kMostRuns) return;
  entries_.erase(std::ranges::min_element(entries_, [](const auto& a, const auto& b) {
    return a.second.rank != b.second.rank ? a.second.rank < b.second.rank
                                          : NaturalLess(b.first, a.first);
  }));
}

std::vector<const RunCharts*> ChartShelf::Runs() const {
  std::vector<const RunCharts*> runs;
  runs.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) runs.push_back(entry.charts.get());
  std::ranges::sort(runs, NaturalLess, &RunCharts::run);
  return runs;
}

}  // namespace trainrules
