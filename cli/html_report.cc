#include "cli/html_report.h"

#include <algorithm>
#include <fstream>
#include <mutex>

#include "cli/arguments.h"
#include "cli/commands/input_guard.h"
#include "cli/commands/result_file.h"
#include "cli/config/embedded.h"
#include "cli/judging.h"
#include "model/format.h"
#include "model/text.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

// Runs with the gravest alerts get their charts first.
double RankOf(const Judgement& judgement) {
  double rank = 0;
  for (const Alert& alert : judgement.alerts) {
    rank = std::max(rank, 1.0 + static_cast<int>(alert.severity));
  }
  return rank;
}

// The mistake is easy: `rules run --html a.csv b.csv`.
void RefuseToReplaceOtherFile(const Invocation& invocation) {
  const fs::path path = invocation.Value("html");
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::file_size(path, error) == 0) return;
  char first = 0;
  std::ifstream(path) >> first;
  const std::string extension = Lowercase(path.extension().native());
  if (first != '<' && extension != ".html" && extension != ".htm") {
    FailUsage("--html would replace '" + path.native() + "', which is no report",
              "name the page right after it: --html report.html");
  }
}

}  // namespace

Option HtmlOption() { return {"html", "FILE", "Also write a report with charts, as one page"}; }

std::string PageTitle(const Invocation& invocation, const Config& config) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> names = invocation.operands;
  if (names.empty()) {
    for (const SourceSpec& source : config.sources) names.push_back(source.path);
  }
  if (names.size() <= kMostNamed) return Join(names, ", ");
  return names.front() + " and " + FormatCount(names.size() - 1, "other");
}

HtmlReport::HtmlReport(const Invocation& invocation, Target& target)
    : invocation_(invocation), target_(target) {
  if (invocation.Has("part") || invocation.Has("merge")) {
    FailUsage("--html cannot go with --part or --merge, since parts hold no curves",
              "make the page of the runs that failed: rules run RUN... --html FILE");
  }
  RefuseToReplaceInput(invocation, "html", target);
  RefuseToReplaceOtherFile(invocation);
}

Report HtmlReport::JudgeRuns(const RunSink& on_run) {
  Pipeline& pipeline = target_.pipeline();
  const std::vector<RunPlan>& runs = pipeline.found().runs;
  std::vector<JudgedRun> judged(runs.size());
  std::vector<std::shared_ptr<RunCharts>> charts(runs.size());
  pipeline.OnProfile([&](const RunPlan& run, std::shared_ptr<const Profile> profile) {
    charts[static_cast<size_t>(&run - runs.data())]->Add(std::move(profile));
  });
  std::mutex mutex;
  pipeline.pool().ParallelFor(runs.size(), [&](size_t i) {
    charts[i] = std::make_shared<RunCharts>(runs[i].name);
    judged[i] = JudgeRun(target_.config(), pipeline, runs[i], charts[i].get());
    const std::lock_guard lock(mutex);
    if (on_run) on_run(*charts[i]);
    charts_.Keep(std::move(charts[i]), RankOf(judged[i].judgement));
  });
  pipeline.OnProfile(nullptr);
  return SumUpRuns(target_.config(), pipeline.found(), std::move(judged));
}

bool HtmlReport::Write(const Report& report, PageContent::Purpose purpose,
                       const ProfileReport* other_profile) const {
  const Config& config = target_.config();
  const std::string page = ReportAsHtml({purpose, PageTitle(invocation_, config), Version(), report,
                                         charts_, config.baseline.get(), other_profile});
  try {
    invocation_.console.out.flush();
    WriteResultFile(invocation_.Value("html"), page);
    return true;
  } catch (const std::runtime_error& error) {
    invocation_.console.err << "rules: error: " << Printable(error.what()) << "\n";
    return false;
  }
}

}  // namespace trainrules
