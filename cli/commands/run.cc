#include "cli/baseline/loading.h"
#include "cli/commands/ci_reports.h"
#include "cli/commands/input_guard.h"
#include "cli/commands/sending.h"
#include "cli/commands/target.h"
#include "cli/config/embedded.h"
#include "cli/html_report.h"
#include "cli/judging.h"
#include "cli/parts/parts.h"
#include "outputs/json.h"
#include "outputs/report_text.h"
#include "readers/remote/retry.h"

namespace trainrules {
namespace {

ExitCode Run(const Invocation& invocation) {
  Target target(invocation, invocation.operands);
  for (const char* option : {"junit", "markdown"}) RefuseToReplaceInput(invocation, option, target);
  std::optional<HtmlReport> html;
  if (invocation.Has("html")) html.emplace(invocation, target);
  try {
    LoadBaseline(target.config(), Jobs(invocation));
  } catch (const RemoteError& error) {
    if (invocation.Value("format") == "json") {
      invocation.console.out << ReportAsJson(
          MakeReport(target.config(), {.failures = {error.what()}}, {}, {}, {}), Version());
    }
    throw;
  }
  if (invocation.Has("part")) return PrintPart(invocation, target);
  target.ShowProgress();
  Report report = invocation.Has("merge") ? MergeParts(invocation, target)
                  : html                  ? html->JudgeRuns()
                                          : JudgeRuns(target.config(), target.pipeline());
  target.HideProgress();

  Console& console = invocation.console;
  if (invocation.Value("format") == "json") {
    console.out << ReportAsJson(report, Version());
    target.ReportFailures(/*with_problems=*/false);
  } else if (report.sources.empty()) {
    console.err << ReportAsText(report, console.err_terminal);  // There is no result, only a cause.
  } else {
    console.out << ForCiLog(invocation, ReportAsText(report, console.out_terminal));
  }
  bool is_written = WriteCiReports(invocation, report);
  if (html && !html->Write(report, PageContent::Purpose::kRun)) is_written = false;
  DeliverAlerts(target.config(), report.alerts, console);
  const ExitCode code = ExitCodeOf(report.verdict);
  return code == kExitPassed && !is_written ? kExitNotJudged : code;
}

}  // namespace

Command RunCommand() {
  return {"run",
          "TARGET...",
          0,
          SIZE_MAX,
          "Judge what is there and print the alerts",
          "TARGET is a YAML config, or files and folders of data. With data and no config, the "
          "default rules run.",
          WithPartOptions(WithTargetOptions(WithCiOptions(
              {TextOrJsonOption(), PackOption(), FailOnOption(), BaselineOption(), HtmlOption()}))),
          Run};
}

}  // namespace trainrules
