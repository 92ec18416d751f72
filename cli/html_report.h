#pragma once

#include <functional>
#include <string>

#include "cli/commands/target.h"
#include "outputs/html/page.h"

namespace trainrules {

Option HtmlOption();
// What the command line names, or else the config's sources.
std::string PageTitle(const Invocation& invocation, const Config& config);

// The page of --html.
class HtmlReport {
 public:
  using RunSink = std::function<void(const RunCharts&)>;

  // Throws UsageError if the page would replace a file that is no page, or could have no charts.
  HtmlReport(const Invocation& invocation, Target& target);

  // JudgeRuns, which also gathers the charts. `on_run` is told of each run, one at a time.
  Report JudgeRuns(const RunSink& on_run = nullptr);
  // Returns false, having said why, if the file cannot be written.
  bool Write(const Report& report, PageContent::Purpose purpose,
             const ProfileReport* other_profile = nullptr) const;

 private:
  const Invocation& invocation_;
  Target& target_;
  ChartShelf charts_;
};

}  // namespace trainrules
