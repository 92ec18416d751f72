#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "outputs/html/run_charts.h"

namespace trainrules {

// The charts of the few runs that a report has room for, out of a sweep of any size.
class ChartShelf {
 public:
  static constexpr size_t kMostRuns = 20;

  // Replaces those of the same run. When it is full, the lowest rank goes, and of equal ranks the
  // last name, so the order of the calls does not matter.
  void Keep(std::shared_ptr<const RunCharts> charts, double rank);
  void Remove(const std::string& run) { entries_.erase(run); }
  // By name.
  std::vector<const RunCharts*> Runs() const;

 private:
  struct Entry {
    std::shared_ptr<const RunCharts> charts;
    double rank = 0;
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace trainrules
